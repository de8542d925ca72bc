// 950's registers and threads. `tests/register_twins.py` has the first three in Python.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t TILE = 8192;
constexpr uint32_t LANES = GetVecLen() / sizeof(float);

__simd_vf__ inline void gate(__ubuf__ float* y, __ubuf__ float* x, uint32_t count) {
    Reg::RegTensor<float> value;
    Reg::RegTensor<float> divisor;
    const uint16_t turns = CeilDivision(count, LANES);
    for (uint16_t turn = 0; turn < turns; ++turn) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(count);
        Reg::LoadAlign(value, x + turn * LANES);
        Reg::Muls(divisor, value, -1.5F, mask);
        Reg::Exp(divisor, divisor, mask);
        Reg::Adds(divisor, divisor, 1.0F, mask);
        Reg::Div(value, value, divisor, mask);
        Reg::StoreAlign(y + turn * LANES, value, mask);
    }
}

// y = x / (1 + exp(-1.5 x)), in registers or by calls on tensors.
__global__ __aicore__ void swish(__gm__ float* x, __gm__ float* y, int64_t share, bool inRegisters) {
    GlobalTensor<float> source;
    GlobalTensor<float> target;
    source.SetGlobalBuffer(x + share * GetBlockIdx());
    target.SetGlobalBuffer(y + share * GetBlockIdx());
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inlet;
    TQue<TPosition::VECOUT, 1> outlet;
    pipe.InitBuffer(inlet, 2, TILE * sizeof(float));
    pipe.InitBuffer(outlet, 2, TILE * sizeof(float));
    for (int64_t first = 0; first < share; first += TILE) {
        const uint32_t count = min(share - first, TILE);
        LocalTensor<float> in = inlet.AllocTensor<float>();
        DataCopy(in, source[first], count);
        inlet.EnQue(in);
        in = inlet.DeQue<float>();
        LocalTensor<float> out = outlet.AllocTensor<float>();
        if (inRegisters) {
            asc_vf_call<gate>((__ubuf__ float*)out.GetPhyAddr(), (__ubuf__ float*)in.GetPhyAddr(), count);
        } else {
            Muls(out, in, -1.5F, count);
            Exp(out, out, count);
            Adds(out, out, 1.0F, count);
            Div(out, in, out, count);
        }
        inlet.FreeTensor(in);
        outlet.EnQue(out);
        out = outlet.DeQue<float>();
        DataCopy(target[first], out, count);
        outlet.FreeTensor(out);
    }
}

__simt_vf__ LAUNCH_BOUND(1024) inline void take_thread(__gm__ float* y, __gm__ float* x,
                                                       __gm__ int32_t* index, int64_t count) {
    const int64_t step = int64_t{blockDim.x} * gridDim.x;
    for (int64_t position = blockIdx.x * blockDim.x + threadIdx.x; position < count; position += step) {
        y[position] = x[index[position]];
    }
}

__global__ __aicore__ void take(__gm__ float* y, __gm__ float* x, __gm__ int32_t* index, int64_t count) {
    asc_vf_call<take_thread>(dim3(1024), y, x, index, count);
}

// The code of one thread: it sums the block's elements by warps, and adds that to the total.
__global__ void total(float* sum, const float* x, bool hasBarrier) {
    __ubuf__ float partial[32];
    const uint32_t thread = threadIdx.y * blockDim.x + threadIdx.x;
    const uint32_t threads = blockDim.x * blockDim.y;
    float value = x[blockIdx.x * threads + thread];
    for (int distance = warpSize / 2; distance > 0; distance /= 2) {
        value += asc_shfl_xor(value, distance);
    }
    if (laneid() == 0) {
        partial[thread / warpSize] = value;
    }
    if (hasBarrier) {
        asc_syncthreads();
    }
    if (thread < threads / warpSize) {
        const float all = asc_reduce_add(partial[thread]);
        if (thread == 0) {
            asc_atomic_add(sum, all);
        }
    }
}

__global__ void reverse(int32_t* y, const int32_t* x) {
    extern __ubuf__ int32_t staged[];
    staged[threadIdx.x] = x[threadIdx.x];
    asc_syncthreads();
    y[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}
