// A list of tensors behind one pointer.
//
// Word 0 is the byte offset of the tensors' addresses. From word 1, each tensor has its rank and
// its index in one word, and then its extents: at least one word, even for a scalar.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

template <class T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shapePtr) { shape_ = shapePtr; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t offset) const { return shape_[offset]; }
    T* GetDataPtr() const { return data_; }

    GlobalTensor<T> GetDataObj() const {
        int64_t size = 1;
        for (uint64_t axis = 0; axis < rank_; ++axis) {
            size *= static_cast<int64_t>(shape_[axis]);
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint64_t rank_ = 0;
    uint64_t index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;

    ListTensorDesc(void* data, uint32_t length = UINT32_MAX, uint32_t shapeSize = UINT32_MAX) {
        Init(data, length, shapeSize);
    }

    void Init(void* data, uint32_t length = UINT32_MAX, uint32_t shapeSize = UINT32_MAX) {
        words_ = static_cast<const uint64_t*>(data);
        const uint64_t first_address = words_[0] / sizeof(uint64_t);
        const auto rank = static_cast<uint32_t>(words_[1]);
        addresses_ = words_ + first_address;
        entry_words_ = 1 + (rank == 0 ? 1 : rank);
        size_ = (first_address - 1) / entry_words_;
        const uint64_t needed = (first_address + size_) * sizeof(uint64_t);
        if (needed > length || (shapeSize != UINT32_MAX && shapeSize != size_)) {
            ascend_sim::crash("this list has %u tensors in %lu bytes, unlike what is given", size_,
                              needed);
        }
    }

    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        const uint64_t* entry = words_ + 1 + static_cast<uint64_t>(index) * entry_words_;
        desc.rank_ = static_cast<uint32_t>(entry[0]);
        desc.index_ = index;
        for (uint64_t axis = 0; axis < desc.rank_; ++axis) {
            desc.shape_[axis] = entry[1 + axis];
        }
        desc.data_ = GetDataPtr<T>(index);
    }

    template <class T>
    T* GetDataPtr(uint32_t index) const {
        return reinterpret_cast<T*>(addresses_[index]);
    }

    uint32_t GetSize() const { return size_; }

private:
    const uint64_t* words_ = nullptr;
    const uint64_t* addresses_ = nullptr;
    uint32_t entry_words_ = 0;
    uint32_t size_ = 0;
};

}  // namespace AscendC
