// The high-level API's tiling structs, under the names that kernels use.
#pragma once

#include "ascend_sim/adv/tilings.h"

#define ASCEND_SIM_GLOBAL_TILING(Name, FIELDS) using AscendC::tiling::Name;
ASCEND_SIM_EACH_TILING(ASCEND_SIM_GLOBAL_TILING)
