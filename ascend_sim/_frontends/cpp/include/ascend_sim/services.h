// The functions that Python lends to a whole program. `program.py` has the same structures.
#pragma once

#include "ascend_sim/engine.h"

namespace ascend_sim {

struct LaunchRequest {
    const char* name;
    const char* file;
    int64_t line;
    int64_t blocks;
    void (*run)(void* closure);
    void* closure;
    int64_t closure_bytes;
    const void* const* pointers;  // One for each argument; null where that is no pointer.
    int64_t argument_count;
};

struct Services {
    // Memory that the host writes directly holds poison. Any other holds zeros, which count as
    // unwritten until `fill` or a kernel writes them.
    void* (*allocate)(uint64_t size, bool is_for_host);
    // `source` is null, or where the bytes came from.
    void (*fill)(const void* pointer, const void* source, uint64_t size);
    // These return false, and leave the reason for `recent_error`, if the memory is not right.
    bool (*release)(void* pointer);
    bool (*holds)(const void* pointer, uint64_t size);
    bool (*is_device)(const void* pointer);
    const char* (*recent_error)();
    void (*launch)(const LaunchRequest* request);
    double (*elapsed_us)();
    uint64_t tiling_key;
    int64_t host_site;
};

// Returns the services, and notes the line of host code that is about to use one.
ASCEND_SIM_EXPORT Services& services();

}  // namespace ascend_sim
