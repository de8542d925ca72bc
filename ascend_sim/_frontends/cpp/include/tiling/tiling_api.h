// The host's helpers for the high-level API: the sizes of temporary buffers, and tilings.
#pragma once

#include "ascend_sim/host.h"

#ifndef ASCEND_SIM_OPERATOR_KERNEL

#include "ascend_sim/host/adv/elementwise.h"
#include "ascend_sim/host/adv/norms.h"
#include "ascend_sim/host/adv/quantisation.h"
#include "ascend_sim/host/adv/ranking.h"
#include "ascend_sim/host/adv/reductions.h"
#include "ascend_sim/host/adv/shapes.h"
#include "ascend_sim/host/adv/softmax.h"

#endif
