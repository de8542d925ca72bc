// What a prototype is told. It is kept out of sight, as containers make every file slow to compile.
#pragma once

namespace ascend_sim {

// Named values, and lists of named parts. Each lasts as long as the process.
struct Description;

Description& new_description(const char* name);
Description& copy_of(const Description& description);
Description& part_named(Description& whole, const char* list, const char* name);
void set_part(Description& whole, const char* list, const char* name, const Description& part);

// It takes numbers and text, and pointers to the types of attributes and to lists of ids.
template <typename T>
void set_value(Description& description, const char* key, T value);

// A handle whose calls can be chained.
template <typename Self>
class Described {
public:
    // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): the parts inherit it.
    explicit Described(Description& given) : description(&given) {}

    Description* description;

protected:
    template <typename T>
    Self& say(const char* key, T value) {
        set_value(*description, key, value);
        return static_cast<Self&>(*this);
    }

    template <typename Part>
    Part& part(const char* list, const char* name) {
        return *new Part(part_named(*description, list, name));
    }
};

}  // namespace ascend_sim
