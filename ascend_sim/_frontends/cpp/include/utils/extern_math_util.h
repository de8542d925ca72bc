// Host arithmetic that says whether its result overflows.
#pragma once

#include <stdint.h>

namespace ge {

template <typename First, typename Second, typename Result>
bool AddOverflow(First first, Second second, Result& result) {
    return __builtin_add_overflow(first, second, &result);
}

template <typename First, typename Second, typename Result>
bool MulOverflow(First first, Second second, Result& result) {
    return __builtin_mul_overflow(first, second, &result);
}

template <typename T>
struct IntegerChecker {
    template <typename Other>
    static bool Compat(Other value) {
        T converted;
        return !AddOverflow(value, 0, converted);
    }
};

}  // namespace ge
