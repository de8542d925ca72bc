// Real faults from public bug reports. Each kernel's arguments choose the fault or its twin.
#include "common.h"

__global__ __aicore__ void budget(uint32_t tile) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> source;
    TQue<TPosition::VECOUT, 1> result;
    TBuf<> first;
    TBuf<> second;
    pipe.InitBuffer(source, 1, tile * sizeof(half));
    pipe.InitBuffer(result, 1, tile * sizeof(half));
    pipe.InitBuffer(first, tile * sizeof(float));
    pipe.InitBuffer(second, tile * sizeof(float));
}

__global__ __aicore__ void tail_store(GM_ADDR y, uint32_t size) {
    LocalTensor<float> values = Ub<float>(16);
    Duplicate(values, 1.0f, 16);
    Order<HardEvent::V_MTE3>();
    StoreBytes(Gm<float>(y)[10 * GetBlockIdx()], values, size);
}

__global__ __aicore__ void short_store(GM_ADDR y, uint32_t count, bool isFixed) {
    LocalTensor<float> values = Ub<float>(16);
    Duplicate(values, 1.0f, 16);
    Order<HardEvent::V_MTE3>();
    if (isFixed) {
        StoreBytes(Gm<float>(y), values, count * sizeof(float));
    } else {
        DataCopy(Gm<float>(y), values, count);
    }
}

__global__ __aicore__ void rows(GM_ADDR x, GM_ADDR workspace, uint16_t bursts) {
    LocalTensor<half> values = Ub<half>(32);
    DataCopyPad(values, Gm<half>(x), {bursts, 36U / bursts, 0, 0, 0}, {false, 0, 0, 0});
    Order<HardEvent::MTE2_MTE3>();
    DataCopy(Gm<half>(workspace), values, 32);
}

__global__ __aicore__ void offset_load(GM_ADDR x, uint32_t offset) {
    DataCopy(Ub<float>(16)[offset], Gm<float>(x)[1], 8);
}

__global__ __aicore__ void partial_sums(GM_ADDR x, GM_ADDR y, int32_t count) {
    LocalTensor<float> partials(TPosition::VECCALC, 0, 64);
    LocalTensor<float> total = Ub<float>(8, 256);
    DataCopy(partials, Gm<float>(x), 40);
    Order<HardEvent::MTE2_V>();
    ReduceSum(total, partials, total, count);
    Order<HardEvent::V_MTE3>();
    StoreBytes(Gm<float>(y), total, sizeof(float));
}

__global__ __aicore__ void largest(GM_ADDR x, GM_ADDR y, bool isFixed) {
    LocalTensor<float> values = Ub<float>(64);
    LocalTensor<float> result = Ub<float>(16, 256);
    DataCopy(values, Gm<float>(x), 64);
    Order<HardEvent::MTE2_V>();
    ReduceMax(result, values, result[8], 64);
    PipeBarrier<PIPE_V>();
    if (isFixed) {
        Order<HardEvent::V_S>();
    }
    Gm<float>(y).SetValue(0, result.GetValue(0));
}

__global__ __aicore__ void refill(GM_ADDR y, int32_t rounds, bool isFixed) {
    LocalTensor<float> tile = Ub<float>(64);
    for (int32_t turn = 0; turn < rounds; ++turn) {
        if (isFixed) {
            Order<HardEvent::MTE3_V>();
        }
        Duplicate(tile, static_cast<float>(turn), 64);
        Order<HardEvent::V_MTE3>();
        DataCopy(Gm<float>(y)[64 * turn], tile, 64);
    }
}

__global__ __aicore__ void early_exit(int32_t rows, bool isFixed) {
    if (GetBlockIdx() >= rows && !isFixed) {
        return;
    }
    SyncAll();
}

__global__ __aicore__ void histogram(GM_ADDR y, GM_ADDR z, bool isFixed) {
    LocalTensor<float> twos = Ub<float>(8);
    Duplicate(twos, 2.0f, 8);
    Order<HardEvent::V_MTE3>();
    SetAtomicAdd<float>();
    DataCopy(Gm<float>(y), twos, 8);
    if (isFixed) {
        SetAtomicNone();
    }
    DataCopy(Gm<float>(z), twos, 8);
}

__global__ __aicore__ void one_word_each(GM_ADDR y, int32_t spacing) {
    GlobalTensor<int32_t> mine = Gm<int32_t>(y)[spacing * GetBlockIdx()];
    mine.SetValue(0, 7);
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(mine);
}

template <typename Offset>
struct Rows {
    uint32_t rows;
    Offset lastOffset;
};

template <typename Offset>
__global__ __aicore__ void last_row(GM_ADDR x, Rows<Offset> tiling) {
    DataCopy(Ub<int8_t>(65536), Gm<int8_t>(x + tiling.lastOffset), 65536);
}

__global__ __aicore__ void long_fill(int32_t repeats) {
    LocalTensor<float> tile = Ub<float>(16448);
    Duplicate(tile, 1.0f, 64, repeats, 1, 8);
    Duplicate(tile[64 * repeats], 1.0f, 64, 257 - repeats, 1, 8);
}

__global__ __aicore__ void count_in_half(GM_ADDR y) {
    LocalTensor<half> total = Ub<half>(16);
    Duplicate(total, half(0), 16);
    half scalar = 0;
    for (int turn = 0; turn < 3000; ++turn) {
        Adds(total, total, half(1), 16);
        scalar += 1;
    }
    Gm<float>(y).SetValue(0, total.GetValue(0));
    Gm<float>(y).SetValue(1, scalar);
}

template <typename T, RoundMode mode>
__global__ __aicore__ void ties(GM_ADDR x, GM_ADDR y) {
    LocalTensor<float> wide = Ub<float>(8);
    LocalTensor<T> narrow = Ub<T>(16, 32);
    DataCopy(wide, Gm<float>(x), 8);
    Order<HardEvent::MTE2_V>();
    Cast(narrow, wide, mode, 8);
    Order<HardEvent::V_MTE3>();
    StoreBytes(Gm<T>(y), narrow, 8 * sizeof(T));
}
