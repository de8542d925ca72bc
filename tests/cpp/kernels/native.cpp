// What only native code can do: raw pointers, and crashes.
#include "common.h"

__global__ __aicore__ void raw_copy(__gm__ int32_t* x, __gm__ int32_t* y, int32_t count) {
    for (int32_t index = 0; index < count; ++index) {
        y[index] = x[index] + 1;
    }
}

__global__ __aicore__ void raw_ub(GM_ADDR y, int32_t index) {
    LocalTensor<float> tile = Ub<float>(8);
    auto* values = reinterpret_cast<__ubuf__ float*>(tile.GetPhyAddr());
    values[0] = 5;
    Gm<float>(y).SetValue(0, values[index]);
}

__aicore__ int32_t Deeper(int32_t depth) {
    volatile int32_t room[256] = {depth};
    return Deeper(depth + 1) + room[0];
}

__global__ __aicore__ void misbehave(GM_ADDR y, int32_t how, int64_t number) {
    int32_t table[4] = {};
    if (how == 0) {
        *reinterpret_cast<volatile int32_t*>(number) = 1;  // writes wild
    } else if (how == 1) {
        table[0] = *reinterpret_cast<volatile int32_t*>(number);  // reads wild
    } else if (how == 2) {
        Deeper(0);
    } else if (how == 3) {
        assert(number > 0);
    } else if (how == 4) {
        table[number] = 1;
    } else if (how == 5) {
        while (number == 0) {}
    }
    Gm<int32_t>(y).SetValue(0, 7);
}

__global__ __aicore__ void from_table(GM_ADDR y, int32_t isWrite) {
    constexpr static __gm__ float TABLE[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    GlobalTensor<float> table;
    table.SetGlobalBuffer(const_cast<__gm__ float*>(TABLE));
    LocalTensor<float> tile = Ub<float>(8);
    DataCopy(tile, table, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(isWrite != 0 ? table : Gm<float>(y), tile, 8);
}
