// The template form of tiling keys: a key holds a kernel's template arguments, first one lowest.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "ascend_sim/type_ids.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_INPUT(index) (ascend_sim::KeyParameter::LIKE_A_TENSOR + (index))
#define ASCENDC_TPL_OUTPUT(index) ASCENDC_TPL_INPUT(index)

namespace ascend_sim {

// One template parameter, and the values that it may have.
class KeyParameter {
public:
    // Any value will do, as it is the type or the format of one of the tensors.
    static constexpr uint64_t LIKE_A_TENSOR = 100000000;

    constexpr KeyParameter() = default;

    // The key holds the position of an integer among its choices, and any other value as it is.
    template <typename... Words>
    constexpr KeyParameter(const char* label, bool is_integer, int width, Words... given)
        : name(label),
          bits(width),
          is_integer_(is_integer),
          length_(sizeof...(given)),
          words_{static_cast<uint64_t>(given)...} {}

    constexpr void add(uint64_t word) { words_[length_++] = word; }

    constexpr bool is_free() const {
        return !is_integer_ && length_ > 0 && words_[0] >= LIKE_A_TENSOR;
    }

    constexpr uint64_t count() const {
        uint64_t total = length_ - first_single();
        for (size_t range = 0; range < ranges(); ++range) {
            total += span(range);
        }
        return total;
    }

    constexpr uint64_t choice(uint64_t position) const {
        for (size_t range = 0; range < ranges(); ++range) {
            if (position < span(range)) {
                return words_[2 + 2 * range] + position;
            }
            position -= span(range);
        }
        return first_single() + position < length_ ? words_[first_single() + position] : 0;
    }

    // Returns `count()` for a value that is not among the choices.
    constexpr uint64_t position_of(uint64_t value) const {
        uint64_t position = 0;
        while (position < count() && choice(position) != value) {
            ++position;
        }
        return position;
    }

    constexpr bool allows(uint64_t value) const {
        return is_free() || position_of(value) < count();
    }
    constexpr uint64_t encoded(uint64_t value) const {
        return is_integer_ ? position_of(value) : value;
    }
    constexpr uint64_t decoded(uint64_t code) const { return is_integer_ ? choice(code) : code; }

    const char* name = nullptr;
    int bits = 0;

private:
    static constexpr size_t MAX_WORDS = 260;

    // An integer's words are its mode, then a number of ranges and their ends, then single values.
    constexpr bool has_ranges() const { return is_integer_ && words_[0] != ASCENDC_TPL_UI_LIST; }
    constexpr size_t ranges() const { return has_ranges() ? words_[1] : 0; }
    constexpr uint64_t span(size_t range) const {
        return words_[3 + 2 * range] - words_[2 + 2 * range] + 1;
    }
    constexpr size_t first_single() const {
        return has_ranges() ? 2 + 2 * ranges() : is_integer_ ? 1 : 0;
    }

    bool is_integer_ = false;
    size_t length_ = 0;
    uint64_t words_[MAX_WORDS] = {};
};

constexpr uint64_t key_argument(const KeyParameter* parameters, uint64_t key, size_t index) {
    for (size_t earlier = 0; earlier < index; ++earlier) {
        key >>= parameters[earlier].bits;
    }
    return parameters[index].decoded(key & ~uint64_t{0} >> (64 - parameters[index].bits));
}

}  // namespace ascend_sim

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
    ascend_sim::KeyParameter { #name, true, bits, __VA_ARGS__ }
#define ASCENDC_TPL_BOOL_DECL(name, ...) \
    ascend_sim::KeyParameter { #name, false, 1, __VA_ARGS__ }
#define ASCENDC_TPL_DTYPE_DECL(name, ...) \
    ascend_sim::KeyParameter { #name, false, 8, __VA_ARGS__ }
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) \
    ascend_sim::KeyParameter { #name, false, 8, __VA_ARGS__ }
#define ASCENDC_TPL_FORMAT_DECL(name, ...) \
    ascend_sim::KeyParameter { #name, false, 8, __VA_ARGS__ }
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) \
    ascend_sim::KeyParameter { #name, false, 8, __VA_ARGS__ }
