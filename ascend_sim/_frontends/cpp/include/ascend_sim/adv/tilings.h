// What host code and kernels share. A call reads only the extents in its tiling, and divides the
// work by the temporary buffer that it gets.
#pragma once

#include <stdint.h>

#include "ascend_sim/adv/tiling_fields.h"
#include "ascend_sim/data_format.h"

namespace AscendC {

enum class ReducePattern : uint32_t { AR, RA, R };
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

struct TransDataConfig {
    DataFormat srcFormat;
    DataFormat dstFormat;
};

namespace tiling {

#define ASCEND_SIM_PLAIN_FIELD(Type, name) Type name = 0;
#define ASCEND_SIM_PLAIN_TILING(Name, FIELDS) \
    struct alignas(8) Name { \
        FIELDS(ASCEND_SIM_PLAIN_FIELD) \
    };

ASCEND_SIM_EACH_TILING(ASCEND_SIM_PLAIN_TILING)

}  // namespace tiling
}  // namespace AscendC

namespace ascend_sim {

template <typename Tiling>
constexpr Tiling softmax_tiling(uint32_t rows, uint32_t columns, uint32_t statistic_bytes) {
    Tiling tiling;
    tiling.srcM = tiling.splitM = tiling.outMaxM = tiling.reduceM = rows;
    tiling.srcK = tiling.splitK = columns;
    tiling.srcSize = tiling.splitSize = rows * columns;
    tiling.outMaxK = tiling.reduceK = 32 / statistic_bytes;
    tiling.outMaxSize = tiling.reduceSize = rows * tiling.outMaxK;
    tiling.rangeM = 1;
    return tiling;
}

}  // namespace ascend_sim
