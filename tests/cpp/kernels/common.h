// What the tests' kernels share.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
__aicore__ inline GlobalTensor<T> Gm(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

template <typename T>
__aicore__ inline LocalTensor<T> Ub(uint32_t count, uint32_t address = 0) {
    return LocalTensor<T>(TPosition::VECCALC, address, count);
}

template <HardEvent event>
__aicore__ inline void Order() {
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

template <typename T>
__aicore__ inline void StoreBytes(GlobalTensor<T> dst, LocalTensor<T> src, uint32_t size) {
    DataCopyPad(dst, src, DataCopyExtParams{1, size, 0, 0, 0});
}
