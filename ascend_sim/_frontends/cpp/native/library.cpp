// The C library's calls that mean something else in a kernel. The linker sends them here.

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "block.h"

namespace ascend_sim {
namespace {

int print_list(const char* format, va_list arguments) {
    return vprintf(format, arguments);
}

}  // namespace

int print(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print_list(format, arguments);
    va_end(arguments);
    return length;
}

#pragma GCC visibility push(default)
extern "C" {

int __wrap_printf(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print_list(format, arguments);
    va_end(arguments);
    return length;
}

void __wrap___assert_fail(const char* condition, const char* /*file*/, unsigned /*line*/,
                          const char* /*function*/) {
    crash("the assertion %s fails", condition);
}

void __wrap_abort() { crash("abort() is called"); }

void __wrap_exit(int status) {
    if (running != nullptr) {
        crash("the kernel calls exit(%d)", status);
    }
    exit(status);
}

void __ubsan_handle_out_of_bounds(void* /*place*/, intptr_t index) {
    if (running != nullptr) {
        crash("index %ld is outside this array", static_cast<long>(index));
    }
}

}
#pragma GCC visibility pop

}  // namespace ascend_sim
