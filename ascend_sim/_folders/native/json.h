// Writes the values that host code hands to Python.
#pragma once

#include <map>
#include <string>
#include <type_traits>
#include <vector>

namespace ascend_sim {

// An object whose values are JSON already.
using Members = std::map<std::string, std::string>;

std::string json_text(const std::string& text);
std::string json_real(double value);
std::string json_list(const std::vector<std::string>& items);
std::string json_object(const Members& members);

template <typename T>
std::string json(const T& value) {
    if constexpr (std::is_convertible_v<T, std::string>) {
        return json_text(value);
    } else if constexpr (std::is_same_v<T, bool>) {
        return value ? "true" : "false";
    } else if constexpr (std::is_floating_point_v<T>) {
        return json_real(value);
    } else if constexpr (std::is_enum_v<T>) {
        return std::to_string(static_cast<long long>(value));
    } else if constexpr (std::is_integral_v<T>) {
        return std::to_string(value);
    } else {
        std::vector<std::string> items;
        for (const typename T::value_type& item : value) {
            items.push_back(json(item));
        }
        return json_list(items);
    }
}

}  // namespace ascend_sim
