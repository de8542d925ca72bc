#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
__aicore__ void Run(GM_ADDR x, GM_ADDR y, const ScaleTilingData& tiling, uint32_t buffers) {
    GlobalTensor<T> xGm;
    GlobalTensor<T> yGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, buffers, tiling.tile * sizeof(T));
    pipe.InitBuffer(out, buffers, tiling.tile * sizeof(T));
    const uint32_t first = GetBlockIdx() * tiling.share;
    const uint32_t end = min(first + tiling.share, tiling.total);
    for (uint32_t start = first; start < end; start += tiling.tile) {
        const uint32_t count = min(tiling.tile, end - start);
        const DataCopyExtParams exact{1, count * static_cast<uint32_t>(sizeof(T)), 0, 0, 0};
        LocalTensor<T> source = in.AllocTensor<T>();
        DataCopyPad(source, xGm[start], exact, {});
        in.EnQue(source);
        source = in.DeQue<T>();
        LocalTensor<T> result = out.AllocTensor<T>();
        Muls(result, source, static_cast<T>(tiling.factor), count);
        in.FreeTensor(source);
        out.EnQue(result);
        result = out.DeQue<T>();
        DataCopyPad(yGm[start], result, exact);
        out.FreeTensor(result);
    }
}

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                            GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        Run<DTYPE_X>(x, y, data, 1);
    } else if (TILING_KEY_IS(2)) {
        Run<DTYPE_X>(x, y, data, 2);
    } else if (TILING_KEY_IS(9)) {
        Run<DTYPE_X>(x, y, data, 2);
    }
}
