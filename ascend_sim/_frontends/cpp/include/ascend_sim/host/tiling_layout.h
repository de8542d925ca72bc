// Lays out the tiling data that is declared with macros. `tiling_classes.py` does the same.
//
// A whole program has these inline. An operator's host code gets them once, from its server.
#pragma once

#include "ascend_sim/host/tiling_data.h"

#ifdef ASCEND_SIM_CHIP
#define ASCEND_SIM_LINKAGE inline
#else
#define ASCEND_SIM_LINKAGE
#endif

// NOLINTBEGIN(misc-definitions-in-headers)

namespace optiling {

inline size_t rounded_up_to(size_t offset, size_t unit) {
    return (offset + unit - 1) / unit * unit;
}

ASCEND_SIM_LINKAGE TilingDef::TilingDef(const char* name) : class_name(name) {}
ASCEND_SIM_LINKAGE TilingDef::TilingDef(const TilingDef& other) = default;
ASCEND_SIM_LINKAGE TilingDef& TilingDef::operator=(const TilingDef& other) = default;
ASCEND_SIM_LINKAGE TilingDef::~TilingDef() = default;

ASCEND_SIM_LINKAGE bool TilingDef::declare(const char* name, const char* element, size_t bytes,
                                           size_t count, const void* place) {
    const ptrdiff_t offset = static_cast<const char*>(place) - reinterpret_cast<const char*>(this);
    fields.push_back({name, element, bytes, count, offset});
    return true;
}

ASCEND_SIM_LINKAGE size_t TilingDef::lay_out(uint8_t* buffer) const {
    size_t offset = 0;
    for (const ascend_sim::Field& field : fields) {
        offset = rounded_up_to(offset, field.element_bytes);
        uint8_t* target = buffer != nullptr ? buffer + offset : nullptr;
        if (field.element == nullptr) {
            offset += nested(field).lay_out(target);
            continue;
        }
        const size_t size = field.element_bytes * std::max<size_t>(field.count, 1);
        if (target != nullptr) {
            std::memcpy(target, member(field), size);
        }
        offset += size;
    }
    return rounded_up_to(offset, ALIGNMENT);
}

}  // namespace optiling
// NOLINTEND(misc-definitions-in-headers)
