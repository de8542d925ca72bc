// All that an operator's host code can include of CANN: `register/`, `graph/` and the platform.
#pragma once

// A kernel may include a header that it shares with its host code.
#ifndef ASCEND_SIM_OPERATOR_KERNEL

#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstring>
#include <deque>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ascend_sim/host/contexts.h"
#include "ascend_sim/host/keys.h"
#include "ascend_sim/host/logging.h"
#include "ascend_sim/host/op_def.h"
#include "ascend_sim/host/registry.h"
#include "ascend_sim/host/tiling_data.h"
#include "securec.h"

#ifdef ASCEND_SIM_CHIP
#include "ascend_sim/host/tiling_layout.h"
#endif

// Host code counts on the vendor's headers to have declared these.
using std::map;
using std::string;
using std::vector;

namespace AscendC {}
namespace matmul_tiling {}

#endif
