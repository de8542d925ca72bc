// The C library's calls that mean something else in a kernel. The linker sends them here.

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "ascend_sim/services.h"
#include "block.h"

extern "C" {
ASCEND_SIM_EXPORT ascend_sim::Services ascend_sim_services;
}

namespace ascend_sim {
namespace {

constexpr int64_t TEXT_NOTE = 0;

int print_list(const char* format, va_list arguments) {
    if (running == nullptr) {
        return vprintf(format, arguments);
    }
    // What the host has printed comes before the launch's output.
    fflush(stdout);
    char* text = nullptr;
    const int length = vasprintf(&text, format, arguments);
    if (length >= 0) {
        isa::write_note(TEXT_NOTE, reinterpret_cast<int64_t>(text), length);
        free(text);
    }
    return length;
}

}  // namespace

Services& services() {
    pthread_attr_t attributes;
    void* stack = nullptr;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack, &size);
    pthread_attr_destroy(&attributes);
    const uintptr_t top = reinterpret_cast<uintptr_t>(stack) + size;
    ascend_sim_services.host_site = site_of(0, __builtin_frame_address(0), top);
    return ascend_sim_services;
}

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

clock_t __wrap_clock() { return running != nullptr ? isa::get_system_cycle() : clock(); }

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
