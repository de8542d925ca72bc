// How compiled C++ reaches the engine: the operands that instructions take, and the runtime.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <type_traits>

// For plumbing that touches no memory of the kernel's, and so need not pay for the hooks.
#if defined(__clang__)
#define ASCEND_SIM_UNHOOKED __attribute__((no_sanitize("thread", "coverage")))
#define ASCEND_SIM_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define ASCEND_SIM_BEGIN_UNHOOKED \
    ASCEND_SIM_PRAGMA(clang attribute push(__attribute__((no_sanitize("thread", "coverage"))), \
                                           apply_to = function))
#define ASCEND_SIM_END_UNHOOKED _Pragma("clang attribute pop")
#else
#define ASCEND_SIM_UNHOOKED __attribute__((no_sanitize_thread, no_sanitize_coverage))
#define ASCEND_SIM_BEGIN_UNHOOKED
#define ASCEND_SIM_END_UNHOOKED
#endif
// For the smallest steps of a call that a kernel makes millions of times.
#define ASCEND_SIM_PLUMBING ASCEND_SIM_UNHOOKED __attribute__((always_inline)) inline
#define ASCEND_SIM_EXPORT __attribute__((visibility("default")))

namespace ascend_sim {

// A scalar operand, as an integer and as a float. The instruction takes the one that it needs.
struct Number {
    int64_t whole = 0;
    double real = 0;

    constexpr Number() = default;

    template <typename T, std::enable_if_t<std::is_convertible_v<T, double>, bool> = true>
    ASCEND_SIM_UNHOOKED constexpr Number(T value) : real(static_cast<double>(value)) {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            whole = static_cast<int64_t>(value);
        } else if (real > -0x1p63 && real < 0x1p63) {
            whole = static_cast<int64_t>(real);
        }
    }
};

// A number of lanes, or two words with a bit for each lane.
struct Mask {
    int64_t is_bits = 0;
    int64_t low = 0;
    int64_t high = 0;

    template <typename T, std::enable_if_t<std::is_convertible_v<T, int64_t>, bool> = true>
    ASCEND_SIM_UNHOOKED constexpr Mask(T lanes) : low(static_cast<int64_t>(lanes)) {}

    constexpr Mask(const uint64_t* bits)
        : is_bits(1), low(static_cast<int64_t>(bits[0])), high(static_cast<int64_t>(bits[1])) {}
};

// A member of any enumeration.
struct Member {
    int64_t value = 0;

    template <typename E, std::enable_if_t<std::is_enum_v<E> || std::is_integral_v<E>, bool> = true>
    ASCEND_SIM_PLUMBING constexpr Member(E member) : value(static_cast<int64_t>(member)) {}
};

template <typename T, size_t count>
using Array = T[count];

template <typename T, size_t count>
struct Results {
    T items[count];
};

// One form of an instruction. The engine compiles it when it is first called.
struct Routine {
    const char* symbol;
    void* code;
};

struct Call {
    void* code;
    void** failure;
};

#pragma GCC visibility push(default)

// Tells the engine which line is running, and returns the routine's code.
Call begin_call(Routine& routine);
// Leaves the kernel if the routine stopped the block.
void end_call(int32_t status);

// A pointer to global memory is an address in a window that stands for one tensor.
struct Place {
    int64_t tensor;  // -1 for a pointer to anything else.
    int64_t offset;
};
Place global_place(const volatile void* pointer);
void* global_pointer(Place place);

struct Range {
    uintptr_t start;
    uintptr_t end;

    bool holds(uintptr_t address, size_t size) const {
        return address >= start && address < end && size <= end - address;
    }
};

// Returns the kernel's read-only data that holds an address, or an empty range.
Range constants_around(uintptr_t address);

// The low 32 bits of a pointer to the UB are the address that the chip would use.
void* ub_pointer(int64_t address);

// The state that the vendor's runtime keeps for a running kernel.
struct Registers {
    uint64_t tiling_key;
    uint8_t* system_workspace;
    uint8_t* user_workspace;
    void* pipe;
};
Registers& registers();

void set_dynamic_ub(size_t size);

[[noreturn]] void crash(const char* format, ...);
int print(const char* format, ...);

#pragma GCC visibility pop

}  // namespace ascend_sim
