// Tiling data that is declared with macros. A kernel gets a plain struct of the same fields.
#pragma once

#include <stddef.h>

#include <cstring>

#include "ascend_sim/host/registry.h"

namespace optiling {
class TilingDef;
}

namespace ascend_sim {

struct Field {
    const char* name;
    const char* element;  // The C name of a number's type; null for a nested definition.
    size_t element_bytes;
    size_t count;     // 0 for a field that is no array.
    ptrdiff_t place;  // Of the member, within its definition.
};

template <typename T>
constexpr const char* element_name() {
    constexpr const char* integers[2][4] = {{"uint8_t", "uint16_t", "uint32_t", "uint64_t"},
                                            {"int8_t", "int16_t", "int32_t", "int64_t"}};
    if constexpr (std::is_same_v<T, bool>) {
        return "bool";
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? "float" : "double";
    } else {
        return integers[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
    }
}

bool register_tiling_class(const char* key, optiling::TilingDef* (*make)());

}  // namespace ascend_sim

namespace optiling {

class TilingDef {
public:
    explicit TilingDef(const char* name);
    TilingDef(const TilingDef& other);
    TilingDef& operator=(const TilingDef& other);
    ~TilingDef();

    size_t GetDataSize() const { return lay_out(nullptr); }
    const char* GetTilingClassName() const { return class_name; }

    void SaveToBuffer(void* buffer, size_t capacity) const {
        if (GetDataSize() <= capacity) {
            lay_out(static_cast<uint8_t*>(buffer));
            last_saved = class_name;
        }
    }

    // From here on, each change of a field goes straight to the buffer.
    void SetDataPtr(void* buffer) {
        mirror_ = static_cast<uint8_t*>(buffer);
        last_saved = class_name;
        mirror();
    }

    // Returns the size, and writes the fields unless the buffer is null.
    size_t lay_out(uint8_t* buffer) const;

    const TilingDef& nested(const ascend_sim::Field& field) const {
        return *static_cast<const TilingDef*>(member(field));
    }

    static constexpr size_t ALIGNMENT = 8;
    static inline const char* last_saved = "";

    const char* class_name;
    std::vector<ascend_sim::Field> fields;

protected:
    bool declare(const char* name, const char* element, size_t bytes, size_t count,
                 const void* place);

    void mirror() const {
        if (mirror_ != nullptr) {
            lay_out(mirror_);
        }
    }

private:
    const void* member(const ascend_sim::Field& field) const {
        return reinterpret_cast<const char*>(this) + field.place;
    }

    uint8_t* mirror_ = nullptr;
};

}  // namespace optiling

#define BEGIN_TILING_DATA_DEF(Name) \
    class Name : public optiling::TilingDef { \
    public: \
        Name() : optiling::TilingDef(#Name) {} \
        explicit Name(void* buffer) : Name() { SetDataPtr(buffer); }

#define TILING_DATA_FIELD_DEF(Type, name) \
    Type name##_{}; \
    bool name##_is_declared = \
        declare(#name, ascend_sim::element_name<Type>(), sizeof(Type), 0, &name##_); \
    Type get_##name() const { return name##_; } \
    void set_##name(Type value) { \
        name##_ = value; \
        mirror(); \
    }

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name) \
    Type name##_[count]{}; \
    bool name##_is_declared = \
        declare(#name, ascend_sim::element_name<Type>(), sizeof(Type), count, &name##_); \
    Type* get_##name() { return name##_; } \
    void set_##name(const Type* values) { \
        std::memmove(name##_, values, sizeof(name##_)); \
        mirror(); \
    }

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    Type name; \
    bool name##_is_declared = \
        declare(#name, nullptr, ALIGNMENT, 0, static_cast<optiling::TilingDef*>(&name));

#define END_TILING_DATA_DEF \
    } \
    ;

// It tells an operator's kernel which class to read. A whole program has no such kernel.
#ifdef ASCEND_SIM_CHIP
#define REGISTER_TILING_DATA_CLASS(key, Name)
#else
#define REGISTER_TILING_DATA_CLASS(key, Name) \
    static const bool ASCEND_SIM_UNIQUE(registered_, __COUNTER__) = \
        ascend_sim::register_tiling_class(#key, \
                                          []() -> optiling::TilingDef* { return new Name(); });
#endif
