// The bounds-checked C functions that the vendor's code uses.
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

using errno_t = int;

#ifndef EOK
#define EOK 0
#endif

namespace ascend_sim {
constexpr errno_t OUT_OF_RANGE = 34;
}

inline errno_t memcpy_s(void* target, size_t room, const void* source, size_t count) {
    if (target == nullptr || source == nullptr || count > room) {
        return ascend_sim::OUT_OF_RANGE;
    }
    memmove(target, source, count);
    return EOK;
}

inline errno_t memmove_s(void* target, size_t room, const void* source, size_t count) {
    return memcpy_s(target, room, source, count);
}

inline errno_t memset_s(void* target, size_t room, int value, size_t count) {
    if (target == nullptr || count > room) {
        return ascend_sim::OUT_OF_RANGE;
    }
    memset(target, value, count);
    return EOK;
}

inline errno_t strcpy_s(char* target, size_t room, const char* source) {
    return memcpy_s(target, room, source, strlen(source) + 1);
}

inline errno_t strcat_s(char* target, size_t room, const char* source) {
    const size_t used = strnlen(target, room);
    return strcpy_s(target + used, room - used, source);
}

template <typename... Args>
int sprintf_s(char* target, size_t room, const char* format, Args... args) {
    const int length = snprintf(target, room, format, args...);
    return static_cast<size_t>(length) < room ? length : -1;
}

template <typename... Args>
int snprintf_s(char* target, size_t room, size_t count, const char* format, Args... args) {
    return sprintf_s(target, count < room ? count + 1 : room, format, args...);
}

inline int vsnprintf_s(char* target, size_t room, size_t count, const char* format, va_list args) {
    const size_t limit = count < room ? count + 1 : room;
    const int length = vsnprintf(target, limit, format, args);
    return static_cast<size_t>(length) < limit ? length : -1;
}
