// The graph engine's element types, formats and statuses.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ascend_sim/type_ids.h"

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331650;
constexpr graphStatus GRAPH_NULL_PTR = 50331651;
constexpr Status SUCCESS = GRAPH_SUCCESS;
constexpr Status FAILED = GRAPH_FAILED;

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
extern const std::vector<int64_t> UNKNOWN_SHAPE;
extern const std::vector<int64_t> UNKNOWN_RANK;

// The size of a type of less than a byte is this plus its bits.
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define ASCEND_SIM_DATA_TYPE(name, id, bits) DT_##name = (id),
#define ASCEND_SIM_FORMAT(name, id) FORMAT_##name = (id),
enum DataType : int32_t { ASCEND_SIM_EACH_DATA_TYPE(ASCEND_SIM_DATA_TYPE) DT_MAX };
enum Format : int32_t { ASCEND_SIM_EACH_FORMAT(ASCEND_SIM_FORMAT) FORMAT_END, FORMAT_MAX = 0xFF };

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }

inline int32_t GetSizeByDataType(DataType type) {
#define ASCEND_SIM_BITS(name, id, bits) \
    case id: \
        return (bits) == 0 ? -1 : (bits) % 8 != 0 ? kDataTypeSizeBitOffset + (bits) : (bits) / 8;
    switch (static_cast<int32_t>(type)) {
        ASCEND_SIM_EACH_DATA_TYPE(ASCEND_SIM_BITS)
        default:
            return -1;
    }
}

inline int64_t GetSizeInBytes(int64_t count, DataType type) {
    const int64_t size = GetSizeByDataType(type);
    if (size < 0 || count < 0) {
        return -1;
    }
    return size > kDataTypeSizeBitOffset ? (count * (size - kDataTypeSizeBitOffset) + 7) / 8
                                         : count * size;
}

class AscendString {
public:
    AscendString(const char* text = "") : text_(text == nullptr ? "" : text) {}

    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

inline const char* GetFormatName(Format format) {
#define ASCEND_SIM_FORMAT_NAME(name, id) \
    case id: \
        return #name;
    switch (GetPrimaryFormat(format)) {
        ASCEND_SIM_EACH_FORMAT(ASCEND_SIM_FORMAT_NAME)
        default:
            return "RESERVED";
    }
}

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t& length) {
        const int32_t size = GetSizeByDataType(type);
        length = size < 0 ? length : size;
        return size > 0;
    }

    static std::string DataTypeToSerialString(DataType type) {
#define ASCEND_SIM_TYPE_NAME(name, id, bits) \
    case id: \
        return "DT_" #name;
        switch (static_cast<int32_t>(type)) {
            ASCEND_SIM_EACH_DATA_TYPE(ASCEND_SIM_TYPE_NAME)
            default:
                return "UNDEFINED";
        }
    }

    static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
    static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }
    static AscendString DataTypeToAscendString(DataType type) {
        return DataTypeToSerialString(type).c_str();
    }
};

class Shape {
public:
    Shape() = default;
    explicit Shape(std::vector<int64_t> dims) : dims_(std::move(dims)) {}

    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }

    graphStatus SetDim(size_t index, int64_t value) {
        if (index >= dims_.size()) {
            return GRAPH_FAILED;
        }
        dims_[index] = value;
        return GRAPH_SUCCESS;
    }

    // Unlike that of a `gert::Shape`, it is 0 for no axes.
    int64_t GetShapeSize() const {
        int64_t size = dims_.empty() ? 0 : 1;
        for (const int64_t extent : dims_) {
            size *= extent;
        }
        return size;
    }

private:
    std::vector<int64_t> dims_;
};

// The functions that choose formats or check support take these. Only the graph engine calls them.
class Operator;

}  // namespace ge
