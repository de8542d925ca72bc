// Ascend C for vector cores, on the simulator's engine.
#pragma once

#include <float.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "ascend_sim/adv/all.h"
#include "ascend_sim/calls.h"
#include "ascend_sim/entry.h"
#include "ascend_sim/kernel/arithmetic.h"
#include "ascend_sim/kernel/copies.h"
#include "ascend_sim/kernel/cross_core.h"
#include "ascend_sim/kernel/custom_pools.h"
#include "ascend_sim/kernel/debug.h"
#include "ascend_sim/kernel/dequantisation.h"
#include "ascend_sim/kernel/internals.h"
#include "ascend_sim/kernel/moves.h"
#include "ascend_sim/kernel/pipe.h"
#include "ascend_sim/kernel/qualifiers.h"
#include "ascend_sim/kernel/reductions.h"
#include "ascend_sim/kernel/scalars.h"
#include "ascend_sim/kernel/select.h"
#include "ascend_sim/kernel/signatures.h"
#include "ascend_sim/kernel/slices.h"
#include "ascend_sim/kernel/sorting.h"
#include "ascend_sim/kernel/special_registers.h"
#include "ascend_sim/kernel/symbols.h"
#include "ascend_sim/kernel/sync.h"
#include "ascend_sim/kernel/system.h"
#include "ascend_sim/kernel/tensor_list.h"
#include "ascend_sim/kernel/tiling.h"
#include "ascend_sim/kernel/traits.h"

#if __NPU_ARCH__ == 3510
#include "ascend_sim/kernel/copies_950.h"
#include "ascend_sim/kernel/mutexes.h"
#include "ascend_sim/reg/looped.h"
#include "ascend_sim/reg/old_names.h"
#include "ascend_sim/reg/radix.h"
#include "ascend_sim/simt/simt.h"
#endif
