// Typed handles on the engine's views of the UB and of global memory.
#pragma once

#include "ascend_sim/kernel/constants.h"
#include "ascend_sim/kernel/elements.h"
#include "ascend_sim/kernel/enums.h"

namespace AscendC {

namespace isa = ascend_sim::isa;

struct ShapeInfo {
    ASCEND_SIM_UNHOOKED ShapeInfo() {}

    ShapeInfo(uint8_t rank, const uint32_t extents[], DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, extents, rank, extents, format) {}

    ShapeInfo(uint8_t rank, const uint32_t extents[], uint8_t originalRank,
              const uint32_t originalExtents[], DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
        for (int axis = 0; axis < rank; ++axis) {
            shape[axis] = extents[axis];
        }
        for (int axis = 0; axis < originalRank; ++axis) {
            originalShape[axis] = originalExtents[axis];
        }
    }

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM];
    uint32_t originalShape[K_MAX_DIM];
    DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& shapeInfo) {
    uint64_t size = 1;
    for (int axis = 0; axis < shapeInfo.shapeDim; ++axis) {
        size *= shapeInfo.shape[axis];
    }
    return size;
}

using TTagType = int32_t;

}  // namespace AscendC

namespace ascend_sim {

inline isa::GlobalAddress address_of(const volatile void* pointer, isa::DataType dtype) {
    const Place place = global_place(pointer);
    if (place.tensor >= 0) {
        return isa::pointer_into(place.tensor, place.offset, dtype);
    }
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    if (const Range constants = constants_around(address); constants.end != 0) {
        return isa::pointer_to_constant(address, constants.start, constants.end, dtype);
    }
    return {{0, 0, dtype.tag, 0}};
}

// Elements move as integers, so that every bit of a NaN is kept.
template <typename T, typename View>
ASCEND_SIM_UNHOOKED T get_element(View view, int64_t index) {
    view.dtype = bits_of<T>.tag;
    const int64_t bits = view.get_value(index).whole;
    return *reinterpret_cast<const T*>(&bits);
}

template <typename T, typename View>
ASCEND_SIM_UNHOOKED void set_element(View view, int64_t index, T value) {
    int64_t bits = 0;
    *reinterpret_cast<T*>(&bits) = value;
    view.dtype = bits_of<T>.tag;
    view.set_value(index, bits);
}

// The right side of `dst = src0 + src1`.
template <typename Compute>
struct Assignment {
    Compute compute;
};

template <typename Compute>
Assignment(Compute) -> Assignment<Compute>;

// What a kernel attaches to a tensor for its own use.
class Labels {
public:
    ASCEND_SIM_UNHOOKED Labels() {}

    void SetShapeInfo(const AscendC::ShapeInfo& shapeInfo) { shape_ = shapeInfo; }
    AscendC::ShapeInfo GetShapeInfo() const { return shape_; }

private:
    AscendC::ShapeInfo shape_;
};

}  // namespace ascend_sim

namespace AscendC {

template <typename T>
class LocalTensor : public isa::LocalTensor, public ascend_sim::Labels {
public:
    using PrimType = PrimT<T>;

    LocalTensor() : LocalTensor(isa::LocalTensor{}) {}

    LocalTensor(TPosition pos, int64_t addr, int64_t tileSize)
        : LocalTensor(make(ascend_sim::dtype_of<T>, pos, addr, tileSize), pos) {}

    ASCEND_SIM_UNHOOKED explicit LocalTensor(const isa::LocalTensor& view,
                                             TPosition position = TPosition::VECCALC)
        : isa::LocalTensor(view), position_(position) {
        dtype = ascend_sim::dtype_of<T>.tag;
    }

    template <typename Compute>
    void operator=(const ascend_sim::Assignment<Compute>& result) const {
        result.compute(*this);
    }

    ASCEND_SIM_UNHOOKED LocalTensor operator[](int64_t offset) const {
        return LocalTensor(at(offset), position_);
    }

    PrimType& operator()(int64_t offset) const {
        return *static_cast<PrimType*>(ascend_sim::ub_pointer(get_phy_addr(offset)));
    }

    PrimType GetValue(int64_t index) const {
        return ascend_sim::get_element<PrimType, isa::LocalTensor>(*this, index);
    }

    template <typename U>
    void SetValue(int64_t index, const U value) const {
        ascend_sim::set_element<PrimType, isa::LocalTensor>(*this, index,
                                                            static_cast<PrimType>(value));
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(*this, position_);
    }

    uint64_t GetPhyAddr(int64_t offset = 0) const {
        return reinterpret_cast<uint64_t>(ascend_sim::ub_pointer(get_phy_addr(offset)));
    }

    uint32_t GetSize() const { return get_size(); }
    uint32_t GetLength() const { return get_length(); }
    int32_t GetPosition() const { return static_cast<int32_t>(position_); }
    void SetSize(int64_t size) { assign(set_size(size)); }
    void SetBufferLen(int64_t dataLen) { assign(set_buffer_len(dataLen)); }

    template <typename S>
    void SetAddrWithOffset(const LocalTensor<S>& src, int64_t offset) {
        *this = src[offset].template ReinterpretCast<T>();
    }

    void SetUserTag(TTagType tag) const { set_user_tag(tag); }
    TTagType GetUserTag() const { return static_cast<TTagType>(get_user_tag()); }

private:
    void assign(const isa::LocalTensor& view) { isa::LocalTensor::operator=(view); }

    TPosition position_;
};

template <typename T>
class GlobalTensor : public isa::GlobalTensor, public ascend_sim::Labels {
public:
    using PrimType = PrimT<T>;

    GlobalTensor() : GlobalTensor(isa::GlobalTensor{}) {}

    ASCEND_SIM_UNHOOKED explicit GlobalTensor(const isa::GlobalTensor& view)
        : isa::GlobalTensor(view) {
        dtype = ascend_sim::dtype_of<T>.tag;
    }

    void SetGlobalBuffer(PrimType* buffer, int64_t bufferSize = 0) {
        assign(set_global_buffer(ascend_sim::address_of(buffer, {dtype}), bufferSize));
    }

    template <CacheRwMode rwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        assign(set_l2_cache_hint(mode, rwMode));
    }

    ASCEND_SIM_UNHOOKED GlobalTensor operator[](int64_t offset) const {
        return GlobalTensor(at(offset));
    }

    PrimType& operator()(int64_t offset) const { return *GetPhyAddr(offset); }

    PrimType GetValue(int64_t offset) const {
        return ascend_sim::get_element<PrimType, isa::GlobalTensor>(*this, offset);
    }

    void SetValue(int64_t offset, PrimType value) const {
        ascend_sim::set_element<PrimType, isa::GlobalTensor>(*this, offset, value);
    }

    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        return GlobalTensor<U>(*this);
    }

    PrimType* GetPhyAddr(int64_t offset = 0) const {
        const auto [tensor, bytes] = isa::place_of(get_phy_addr(offset)).items;
        return static_cast<PrimType*>(ascend_sim::global_pointer({tensor, bytes}));
    }

    uint64_t GetSize() const { return get_size(); }

private:
    void assign(const isa::GlobalTensor& view) { isa::GlobalTensor::operator=(view); }
};

// Places tensors one after another from the start of the UB, with no TPipe.
template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
    static_assert(hard == Hardware::UB, "ascend-sim does not have the cube unit's buffers");

public:
    template <TPosition pos, class DataType>
    LocalTensor<DataType> Alloc(int64_t tileSize) {
        const LocalTensor<DataType> tensor(pos, next_, tileSize);
        next_ += tensor.GetLength();
        return tensor;
    }

    template <class DataType>
    LocalTensor<DataType> Alloc(int64_t tileSize) {
        return Alloc<TPosition::VECCALC, DataType>(tileSize);
    }

    template <TPosition pos, class DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc() {
        return Alloc<pos, DataType>(tileSize);
    }

    template <class DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc() {
        return Alloc<DataType>(tileSize);
    }

    uint32_t GetCurAddr() const { return next_; }

private:
    uint32_t next_ = 0;
};

}  // namespace AscendC
