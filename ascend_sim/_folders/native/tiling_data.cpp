// Lays out the tiling data that is declared with macros. `tiling_classes.py` does the same.

#include "server.h"

namespace optiling {
namespace {

size_t aligned(size_t offset, size_t unit) { return (offset + unit - 1) / unit * unit; }

}  // namespace

TilingDef::TilingDef(const char* name) : class_name(name) {}
TilingDef::TilingDef(const TilingDef& other) = default;
TilingDef& TilingDef::operator=(const TilingDef& other) = default;
TilingDef::~TilingDef() = default;

bool TilingDef::declare(const char* name, const char* element, size_t bytes, size_t count,
                        const void* place) {
    const ptrdiff_t offset = static_cast<const char*>(place) - reinterpret_cast<const char*>(this);
    fields.push_back({name, element, bytes, count, offset});
    return true;
}

size_t TilingDef::lay_out(uint8_t* buffer) const {
    size_t offset = 0;
    for (const ascend_sim::Field& field : fields) {
        offset = aligned(offset, field.element_bytes);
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
    return aligned(offset, ALIGNMENT);
}

}  // namespace optiling
