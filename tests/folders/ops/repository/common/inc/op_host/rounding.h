#pragma once

inline int64_t CeilDiv(int64_t dividend, int64_t divisor) {
    return (dividend + divisor - 1) / divisor;
}
