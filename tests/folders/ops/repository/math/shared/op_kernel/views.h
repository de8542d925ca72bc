#pragma once

template <typename T>
__aicore__ AscendC::GlobalTensor<T> View(GM_ADDR address) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}
