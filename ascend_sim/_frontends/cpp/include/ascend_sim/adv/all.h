// The high-level API. The calls are the engine's; these headers add the vendor's overloads.
#pragma once

#include "ascend_sim/adv/activations.h"
#include "ascend_sim/adv/flash.h"
#include "ascend_sim/adv/formats.h"
#include "ascend_sim/adv/math.h"
#include "ascend_sim/adv/norms.h"
#include "ascend_sim/adv/quantisation.h"
#include "ascend_sim/adv/ranking.h"
#include "ascend_sim/adv/reductions.h"
#include "ascend_sim/adv/shapes.h"
#include "ascend_sim/adv/softmax.h"
