// The calls on tensors that only 950 has. Each kernel works on copies of its tensors in the UB.
#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
__aicore__ inline GlobalTensor<T> global(__gm__ T* pointer) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(pointer);
    return tensor;
}

template <typename T>
__aicore__ inline LocalTensor<T> loaded(__gm__ T* pointer, int slot, int count) {
    const LocalTensor<T> tensor(TPosition::VECCALC, slot * 8192, count);
    DataCopy(tensor, global(pointer), count);
    PipeBarrier<PIPE_ALL>();
    return tensor;
}

template <typename T>
__aicore__ inline void store(__gm__ T* pointer, const LocalTensor<T>& tensor) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(global(pointer), tensor, tensor.GetSize());
}

// Transposes 5 x 6 into 6 x 5, and pads that to 8 x 8.
template <bool isNearest>
__global__ __aicore__ void transposed(__gm__ float* y, __gm__ float* x) {
    static constexpr NdDmaConfig config{isNearest};
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
    const NdDmaParams<float, 2> params{{{6, 1}, {1, 8}, {5, 6}, {1, 2}, {2, 0}}, 9.0F};
    DataCopy<float, 2, config>(tile, global(x), params);
    store(y, tile);
}

// Takes 3 x 3 from the corner of each of 2 x 2 planes of 8 x 8, into 16 elements each.
__global__ __aicore__ void corners(__gm__ float* y, __gm__ float* x, bool isReset) {
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
    SetLoopModePara({2, 2, 256, 64, 512, 128}, DataCopyMVType::OUT_TO_UB);
    DataCopyPad<float, PaddingMode::Compact>(tile, global(x), {3, 12, 20, 0, 0}, {true, 0, 0, 7});
    if (isReset) {
        ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
    }
    store(y, tile);
}

__global__ __aicore__ void locked(__gm__ float* y, __gm__ float* x, int vectorMutex) {
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
    const MutexID mutex = AllocMutexID();
    Mutex::Lock<PIPE_MTE2>(mutex);
    DataCopy(tile, global(x), 64);
    Mutex::Unlock<PIPE_MTE2>(mutex);
    Mutex::Lock<PIPE_V>(vectorMutex);
    Divs(tile, 6.0F, tile, 64);
    Mutex::Unlock<PIPE_V>(vectorMutex);
    store(y, tile);
}

__global__ __aicore__ void broadcast(__gm__ int16_t* y, __gm__ int16_t* x) {
    const uint32_t from[] = {2, 1, 2, 1, 4, 1};
    const uint32_t to[] = {2, 3, 2, 2, 4, 2};
    BroadcastTiling tiling;
    GetBroadcastTilingInfo<int16_t>(6, to, from, false, tiling);
    const LocalTensor<int16_t> wide(TPosition::VECCALC, 8192, 192);
    Broadcast<int16_t>(wide, loaded(x, 0, 16), to, from, &tiling);
    store(y, wide);
}

// Replaces what is not finite by the first element, and takes the sine.
__global__ __aicore__ void mended(__gm__ float* x) {
    static constexpr SinConfig config{SinAlgo::RADIAN_REDUCTION};
    const LocalTensor<float> values = loaded(x, 0, 96);
    const LocalTensor<bool> isFinite(TPosition::VECCALC, 8192, 96);
    const LocalTensor<float> firsts(TPosition::VECCALC, 16384, 96);
    IsFinite(isFinite, values, 96);
    Duplicate(firsts, values, 96);
    Where(values, values, firsts, isFinite, 96);
    Sin<float, false, config>(values, values, 96);
    store(x, values);
}

__global__ __aicore__ void sorted(__gm__ half* x, __gm__ uint32_t* order) {
    static constexpr SortConfig config{SortType::RADIX_SORT, true};
    const LocalTensor<half> values(TPosition::VECCALC, 8192, 400);
    const LocalTensor<uint32_t> indices(TPosition::VECCALC, 16384, 400);
    Sort<half, false, config>(values, indices, loaded(x, 0, 400), 400);
    store(x, values);
    store(order, indices);
}

__global__ __aicore__ void philox(__gm__ uint32_t* y, uint32_t seed) {
    const LocalTensor<uint32_t> words(TPosition::VECCALC, 0, 8);
    PhiloxRandom<10>(words, {seed, seed}, {seed, seed, seed, seed}, 8);
    store(y, words);
}

// Widens, counts down and compacts, through the older names and the forms that move their pointer.
__global__ __aicore__ void older_names(__gm__ int64_t* y, __gm__ int32_t* x) {
    using namespace MicroAPI;
    static constexpr CastTrait widen{RegLayout::ZERO, SatMode::UNKNOWN, MaskMergeMode::ZEROING};
    const LocalTensor<int64_t> wide(TPosition::VECCALC, 8192, 100);
    auto* source = (__ubuf__ int32_t*)loaded(x, 0, 104).GetPhyAddr() + 3;
    auto* target = (__ubuf__ int64_t*)wide.GetPhyAddr();
    uint32_t count = 100;
    __VEC_SCOPE__ {
        RegTensor<int32_t> narrow;
        RegTensor<int64_t, RegTraitNumTwo> pair;
        UnalignReg ureg;
        DataCopyUnAlignPre(ureg, source);
        for (uint16_t turn = 0; turn < 2; ++turn) {
            MaskReg mask = UpdateMask<int64_t, RegTraitNumTwo>(count);
            DataCopyUnAlign(narrow, ureg, source, 64);
            Cast<int64_t, int32_t, widen>(pair, narrow, mask);
            Muls(pair, pair, int64_t{1} << 30, mask);
            DataCopy<int64_t, PostLiteral::POST_MODE_UPDATE>(target, pair, 64, mask);
        }
    }
    store(y, wide);
}

__global__ void scalars(float* y, const float* x) {
    const float value = x[threadIdx.x];
    float* row = y + 8 * threadIdx.x;
    uint32_t magic = 0;
    uint32_t shift = 0;
    GetUintDivMagicAndShift(magic, shift, 7U);
    row[0] = __half2float(__float2half_rd(value));
    row[1] = __bfloat162float(__float2bfloat16_rz(value));
    row[2] = __half2float(__float2half_rn_sat(value));
    row[3] = static_cast<float>(__float2int_ru(value));
    row[4] = __half2float(__float2half_rna(value));
    row[5] = erfinvf(erff(value / 70000));
    row[6] = static_cast<float>(Simt::UintDiv(__float2uint_rz(fabsf(value)), magic, shift));
    row[7] = __high2float(__hmulx2(__floats2half2_rn(1, value / 64), __float2half2_rn(0.3F)));
}
