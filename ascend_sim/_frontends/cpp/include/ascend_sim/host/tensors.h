// Shapes, tensors and attributes, as an operator's host code sees them.
#pragma once

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <limits>

#include "ascend_sim/host/types.h"

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;

    Shape(const std::initializer_list<int64_t>& dims) {
        for (const int64_t extent : dims) {
            AppendDim(extent);
        }
    }

    size_t GetDimNum() const { return rank_; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }

    void SetDim(size_t axis, int64_t extent) {
        if (axis < kMaxDimNum) {
            dims_[axis] = extent;
            rank_ = std::max(rank_, axis + 1);
        }
    }

    Shape& AppendDim(int64_t extent) {
        SetDim(rank_, extent);
        return *this;
    }

    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank_; ++axis) {
            if (__builtin_mul_overflow(size, dims_[axis], &size)) {
                return kInvalidDimValue;
            }
        }
        return size;
    }

    bool operator==(const Shape& other) const {
        return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
    }

    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

class StorageShape {
public:
    StorageShape() = default;

    StorageShape(const std::initializer_list<int64_t>& origin,
                 const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const {
        return origin_ == other.origin_ && storage_ == other.storage_;
    }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_;
    Shape storage_;
};

class Stride : public Shape {
public:
    using Shape::Shape;

    int64_t GetStride(size_t axis) const { return GetDim(axis); }
};

class StorageFormat {
public:
    StorageFormat(ge::Format format = ge::FORMAT_ND) : format_(format) {}

    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }

private:
    ge::Format format_;
};

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
    void SetDataType(ge::DataType type) { type_ = type; }
    void SetStorageFormat(ge::Format format) { format_ = format; }

private:
    ge::DataType type_ = ge::DT_UNDEFINED;
    StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
public:
    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }

    // Null unless the operator declares that it depends on this input's values.
    const void* GetAddr() const { return values_; }
    void SetAddr(const void* values) { values_ = values; }

    template <class T>
    const T* GetData() const {
        return static_cast<const T*>(values_);
    }

private:
    StorageShape shape_;
    const void* values_ = nullptr;
};

template <typename T>
class Range {
public:
    Range(T* least = nullptr, T* most = nullptr) : least_(least), most_(most) {}

    T* GetMin() const { return least_; }
    T* GetMax() const { return most_; }
    void SetMin(T* least) { least_ = least; }
    void SetMax(T* most) { most_ = most; }

private:
    T* least_;
    T* most_;
};

class ContinuousVector {
public:
    ContinuousVector(const void* data = nullptr, size_t size = 0) : data_(data), size_(size) {}

    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return data_; }

private:
    const void* data_;
    size_t size_;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class ContinuousVectorVector : public ContinuousVector {
public:
    const ContinuousVector* Get(size_t index) const {
        return index < GetSize() ? static_cast<const ContinuousVector*>(GetData()) + index
                                 : nullptr;
    }
};

class RuntimeAttrs {
public:
    template <typename T>
    const T* GetAttrPointer(size_t index) const {
        return index < values.size() ? static_cast<const T*>(values[index]) : nullptr;
    }

    size_t GetAttrNum() const { return values.size(); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }
    const ContinuousVectorVector* GetListListInt(size_t index) const {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }

    std::vector<const void*> values;
};

}  // namespace gert
