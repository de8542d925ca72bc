// Kernels that have twins in Python, in cpp_twins.py.
#include "common.h"

template <typename T>
class ScaledAdd {
public:
    __aicore__ void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t share, uint32_t tile) {
        xGm = Gm<T>(x)[GetBlockIdx() * share];
        yGm = Gm<T>(y)[GetBlockIdx() * share];
        zGm = Gm<T>(z)[GetBlockIdx() * share];
        pipe.InitBuffer(xQueue, 2, tile * sizeof(T));
        pipe.InitBuffer(yQueue, 2, tile * sizeof(T));
        pipe.InitBuffer(zQueue, 2, tile * sizeof(T));
    }

    __aicore__ void CopyIn(uint32_t start, uint32_t count) {
        LocalTensor<T> x = xQueue.template AllocTensor<T>();
        LocalTensor<T> y = yQueue.template AllocTensor<T>();
        DataCopy(x, xGm[start], count);
        DataCopy(y, yGm[start], count);
        xQueue.EnQue(x);
        yQueue.EnQue(y);
    }

    __aicore__ void Compute(float scale, uint32_t count) {
        LocalTensor<T> x = xQueue.template DeQue<T>();
        LocalTensor<T> y = yQueue.template DeQue<T>();
        LocalTensor<T> z = zQueue.template AllocTensor<T>();
        Muls(z, x, static_cast<T>(scale), count);
        Add(z, z, y, count);
        zQueue.EnQue(z);
        xQueue.FreeTensor(x);
        yQueue.FreeTensor(y);
    }

    __aicore__ void CopyOut(uint32_t start, uint32_t count) {
        LocalTensor<T> z = zQueue.template DeQue<T>();
        DataCopy(zGm[start], z, count);
        zQueue.FreeTensor(z);
    }

private:
    TPipe pipe;
    TQue<TPosition::VECIN, 2> xQueue;
    TQue<TPosition::VECIN, 2> yQueue;
    TQue<TPosition::VECOUT, 2> zQueue;
    GlobalTensor<T> xGm;
    GlobalTensor<T> yGm;
    GlobalTensor<T> zGm;
};

template <typename T>
__global__ __aicore__ void axpy(GM_ADDR x, GM_ADDR y, GM_ADDR z, float scale, uint32_t share,
                                uint32_t tile) {
    ScaledAdd<T> op;
    op.Init(x, y, z, share, tile);
    for (uint32_t start = 0; start < share; start += tile) {
        const uint32_t count = min(tile, share - start);
        op.CopyIn(start, count);
        op.Compute(scale, count);
        op.CopyOut(start, count);
    }
}

// Each core takes one row, and divides its exponentials by the sum over all rows.
__global__ __aicore__ void normalise(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, uint32_t width) {
    LocalTensor<float> row = Ub<float>(width);
    LocalTensor<float> sums = Ub<float>(512, 4 * width);
    LocalTensor<float> work = Ub<float>(64, 4 * width + 2048);
    DataCopy(row, Gm<float>(x)[GetBlockIdx() * width], width);
    Order<HardEvent::MTE2_V>();
    Exp(row, row, width);
    Duplicate(sums, 0.0f, 8);
    ReduceSum(sums, row, work, width);
    Order<HardEvent::V_MTE3>();
    DataCopy(Gm<float>(workspace)[8 * GetBlockIdx()], sums, 8);
    SyncAll();
    DataCopy(sums, Gm<float>(workspace), 8 * GetBlockNum());
    Order<HardEvent::MTE2_V>();
    ReduceSum(sums, sums, work, 8 * GetBlockNum());
    Muls(row, row, 1.0f / sums.GetValue(0), width);
    Order<HardEvent::V_MTE3>();
    DataCopy(Gm<float>(y)[GetBlockIdx() * width], row, width);
}
