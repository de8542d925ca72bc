// What the host's helpers for the high-level API share.
#pragma once

#include <algorithm>

#include "ascend_sim/adv/tilings.h"
#include "ascend_sim/host/tiling_data.h"
#include "platform/platform_ascendc.h"

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

}  // namespace AscendC

namespace optiling {

#define ASCEND_SIM_COPY_FIELD(Type, name) set_##name(plain.name);
#define ASCEND_SIM_HOST_TILING(Name, FIELDS) \
    BEGIN_TILING_DATA_DEF(Name) \
    FIELDS(TILING_DATA_FIELD_DEF) \
    Name& operator=(const AscendC::tiling::Name& plain) { \
        FIELDS(ASCEND_SIM_COPY_FIELD) \
        return *this; \
    } \
    END_TILING_DATA_DEF

ASCEND_SIM_EACH_TILING(ASCEND_SIM_HOST_TILING)

}  // namespace optiling

namespace ascend_sim {

inline constexpr uint32_t BLOCK_BYTES = 32;
inline constexpr uint32_t REPEAT_BYTES = 256;

constexpr uint32_t whole_blocks(uint64_t bytes) {
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

inline uint32_t elements_of(const ge::Shape& shape) {
    return std::max<int64_t>(shape.GetShapeSize(), 0);
}

inline uint32_t columns_of(const ge::Shape& shape) {
    return shape.GetDimNum() == 0 ? 1 : shape.GetDim(shape.GetDimNum() - 1);
}

inline uint32_t rows_of(const ge::Shape& shape) {
    return elements_of(shape) / std::max(columns_of(shape), 1U);
}

// A call runs in the least size, and gains nothing from more than the most.
struct Sizes {
    uint32_t least = 0;
    uint32_t most = 0;

    void into(uint32_t& maxValue, uint32_t& minValue) const {
        maxValue = std::max(most, least);
        minValue = least;
    }
};

// For a call that keeps some float32 copies of each row, and some statistics of it.
constexpr Sizes in_batches(uint32_t rows, uint32_t columns, uint32_t copies, uint32_t statistics) {
    const uint32_t row_bytes = copies * whole_blocks(4UL * columns) + REPEAT_BYTES;
    const uint32_t fixed = statistics * BLOCK_BYTES;
    return {fixed + row_bytes,
            whole_blocks(fixed + uint64_t{std::max(rows, 1U)} * (row_bytes + 4 * statistics))};
}

// For a call that works on pieces of a vector, with so many bytes for each of their elements.
constexpr Sizes in_pieces(uint32_t count, uint32_t element_bytes) {
    constexpr uint32_t unit = 64;
    return {unit * element_bytes, (count + unit - 1) / unit * unit * element_bytes};
}

}  // namespace ascend_sim
