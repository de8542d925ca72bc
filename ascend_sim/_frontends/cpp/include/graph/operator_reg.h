// The graph engine's second description of an operator. Only its `OpDef` is read here.
#pragma once

#include "ascend_sim/host.h"

namespace ascend_sim {

struct UnreadPrototype {
    constexpr UnreadPrototype part() const { return *this; }
};

}  // namespace ascend_sim

#define REG_OP(op) constexpr auto unread_prototype_of_##op = ascend_sim::UnreadPrototype()
#define INPUT(...) part()
#define OPTIONAL_INPUT(...) part()
#define DYNAMIC_INPUT(...) part()
#define OUTPUT(...) part()
#define DYNAMIC_OUTPUT(...) part()
#define ATTR(...) part()
#define REQUIRED_ATTR(...) part()
#define DATATYPE(...) part()
#define OP_END_FACTORY_REG(op) part();
