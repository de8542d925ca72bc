// An operator's host code runs in a process of its own, which answers Python's requests.
#pragma once

#include "ascend_sim/host.h"
#include "json.h"

namespace ascend_sim {

// What host code leaves behind while it answers.
struct Notes {
    std::vector<std::string> errors;
    std::vector<std::string> key_arguments;
    std::set<uint64_t> selected_keys;
};

Notes& notes();

// Returns every prototype and tiling class that is registered.
std::string describe();

}  // namespace ascend_sim
