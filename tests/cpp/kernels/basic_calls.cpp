// The basic calls that few kernels use, under the vendor's signatures.
#include "common.h"

extern "C" __global__ __aicore__ void top(GM_ADDR x, GM_ADDR order, GM_ADDR taken) {
    constexpr uint32_t COUNT = 96;
    TPipe pipe;
    TBufPool<TPosition::VECCALC> first, second;
    TBuf<> scoreBuf, indexBuf, pairBuf, tmpBuf;
    pipe.InitBufPool(first, 4096);
    pipe.InitBufPool(second, 4096, first);
    second.InitBuffer(scoreBuf, COUNT * sizeof(float));
    second.InitBuffer(indexBuf, COUNT * sizeof(uint32_t));
    second.InitBuffer(pairBuf, GetSortLen<float>(COUNT) * sizeof(float));
    second.InitBuffer(tmpBuf, GetSortLen<float>(COUNT) * sizeof(float));
    LocalTensor<float> scores = scoreBuf.Get<float>(), pairs = pairBuf.Get<float>();
    LocalTensor<float> tmp = tmpBuf.Get<float>(), joined;
    LocalTensor<uint32_t> indices = indexBuf.Get<uint32_t>();
    DataCopy(scores, Gm<float>(x), COUNT);
    CreateVecIndex(indices.ReinterpretCast<int32_t>(), 0, COUNT);
    Order<HardEvent::MTE2_V>();

    Sort32(pairs, scores, indices, COUNT / 32);
    const uint16_t lengths[4] = {32, 32, 32, 0};
    uint32_t counts[4];
    const MrgSortSrcList<float> lists(pairs, pairs[GetSortOffset<float>(32)],
                                      pairs[GetSortOffset<float>(64)], pairs);
    MrgSort<float, true>(tmp, lists, lengths, counts, 0b111, 1);
    for (int list = 0; list < 4; ++list) {
        WriteGmByPassDCache(reinterpret_cast<__gm__ uint32_t*>(taken) + list, counts[list]);
    }

    Concat(joined, scores, tmp, COUNT / 16);
    Sort<float, true>(pairs, joined, indices, tmp, COUNT / 32);
    Extract(scores, indices, pairs, COUNT / 32);
    Order<HardEvent::V_MTE3>();
    DataCopy(Gm<uint32_t>(order), indices, COUNT);
    second.Reset();
}

// Each core adds 1 to x, and then the cores double it in turn, and add their numbers.
extern "C" __global__ __aicore__ void together(GM_ADDR x, GM_ADDR flags) {
    LocalTensor<float> tile = Ub<float>(8);
    LocalTensor<int32_t> spare = Ub<int32_t>(32, 32);
    GlobalTensor<int32_t> workspace = Gm<int32_t>(flags);
    InitDetermineComputeWorkspace(workspace, spare);
    Duplicate(tile, 1.0f, 8);
    Order<HardEvent::V_MTE3>();
    SetAtomicAdd<float>();
    DataCopy(Gm<float>(x), tile, 8);
    SetAtomicNone();
    CrossCoreSetFlag<0, PIPE_MTE3>(SYNC_AIV_ONLY_ALL);
    CrossCoreWaitFlag(SYNC_AIV_ONLY_ALL);

    WaitPreBlock(workspace, spare);
    DataCopy(tile, Gm<float>(x), 8);
    Order<HardEvent::MTE2_V>();
    Muls(tile, tile, 2.0f, 8);
    Adds(tile, tile, static_cast<float>(GetBlockIdx()), 8);
    Order<HardEvent::V_MTE3>();
    DataCopy(Gm<float>(x), tile, 8);
    NotifyNextBlock(workspace, spare);
    if (GetBlockIdx() == 2) {
        IBSet(workspace, spare, 2, 0);
    } else if (GetBlockIdx() == 0) {
        IBWait(workspace, spare, 2, 0);
        printf("%g", ReadGmByPassDCache(reinterpret_cast<__gm__ int32_t*>(x)) != 0 ? 1.0 : 0.0);
    }
}

extern "C" __global__ __aicore__ void registers(GM_ADDR x) {
    LocalTensor<float> values = Ub<float>(64), result = Ub<float>(64, 256);
    LocalTensor<half> narrow = Ub<half>(64, 512);
    LocalTensor<uint8_t> bits = Ub<uint8_t>(32, 768);
    const int64_t start = GetSystemCycle();
    WaitPreTaskEnd();
    ICachePreLoad(1);
    DataCachePreload(Gm<uint64_t>(x), 0);
    SetCtrlSpr<60, 60>(GetCtrlSpr<60, 60>());
    DataCopy(values, Gm<float>(x), 64);
    Order<HardEvent::MTE2_V>();

    ReduceSum(result, values, result, 64);
    printf("%g ", GetAccVal<float>());
    float largest = 0;
    float place = 0;
    WholeReduceMax(result, values, 64, 1, 1, 1, 8);
    GetReduceMaxMinCount(largest, place);
    printf("%g %u ", largest, *reinterpret_cast<uint32_t*>(&place));

    Duplicate(result, 3.0f, 64);
    Compare(values, result, CMPMODE::LT, 64, {});
    GetCmpMask(bits);
    SetCmpMask(bits);
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(result, values, result, 1, {});
    AddReluCast(narrow, result, result, 64);
    printf("%d %g %g %d", bits.GetValue(0), static_cast<float>(narrow.GetValue(1)),
           static_cast<float>(narrow.GetValue(9)), GetSystemCycle() > start);
    SetNextTaskStart();
}

// Copies every other piece of every other row of a [3, 87] tensor, as the manual's example does.
extern "C" __global__ __aicore__ void slice(GM_ADDR x, GM_ADDR y, uint32_t last) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> que;
    pipe.InitBuffer(que, Std::make_tuple(1024, 384), Std::make_tuple(0, 384));
    const SliceInfo sparse[] = {{16, last, 7, 3, 87}, {0, 2, 1, 1, 3}};
    const SliceInfo dense[] = {{0, 47, 0, 3, 48}, {0, 1, 0, 1, 2}};
    LocalTensor<float> tile = que.AllocTensor<float>();
    DataCopy(tile, Gm<float>(x), dense, sparse, 2);
    Order<HardEvent::MTE2_MTE3>();
    DataCopy(Gm<float>(y), tile, dense, dense, 2);
    que.FreeTensor(tile);
}

// Hands out its memory from the top down.
class BackwardPool {
public:
    BackwardPool() { Init(); }

    template <TPosition pos>
    void InitBuffer(TBuf<pos>& buf, uint32_t len) {
        buf.InitStartBufHandle(GetBufHandle(GetCurBufSize()), 1, len);
        SetCurBufSize(GetCurBufSize() + 1);
        buf.InitBufHandle(this, 0, GetBufHandle(0), GetCurAddr() + 8192 - GetCurBufSize() * len, len);
    }

    EXTERN_IMPL_BUFPOOL(BackwardPool, TPosition::VECCALC, 4);
};

extern "C" __global__ __aicore__ void rearrange(GM_ADDR y, GM_ADDR flags) {
    TPipe pipe;
    GroupBarrier<PipeMode::MTE3_MODE> barrier(flags, 1, 1);
    if (GetBlockIdx() == 1) {
        InitOutput<int16_t>(Gm<int16_t>(y), 48, 5);
        barrier.Arrive(0);
        return;
    }
    BackwardPool pool;
    TBuf<> sourceBuf, targetBuf, tmpBuf;
    pipe.InitBufPool(pool, 8192);
    pool.InitBuffer(sourceBuf, 2048);
    pool.InitBuffer(targetBuf, 2048);
    pool.InitBuffer(tmpBuf, 2048);
    LocalTensor<int16_t> source = sourceBuf.Get<int16_t>(), target = targetBuf.Get<int16_t>();
    CreateVecIndex(source, int16_t{0}, 32);
    Transpose(target, source, tmpBuf.Get<uint8_t>(),
              {1, 2, 4, 4, TransposeType::TRANSPOSE_NCHW2NHWC});
    SetDeqScale(2.0f, 1, false);
    CastDequant<uint8_t, int16_t, false, false>(source.ReinterpretCast<uint8_t>(), target, 16);
    printf("%d", source.ReinterpretCast<uint8_t>().GetValue(1));
    barrier.Wait(0);
    Order<HardEvent::V_MTE3>();
    DataCopy(Gm<int16_t>(y), target, 32);
}

// Transposes 16 x 16 halves through raw pointers, and reads two registers as integers.
extern "C" __global__ __aicore__ void inner_names(GM_ADDR x, GM_ADDR y) {
    const LocalTensor<half> source = Ub<half>(256);
    const LocalTensor<half> target = Ub<half>(256, 512);
    auto* from = reinterpret_cast<__ubuf__ half*>(source.GetPhyAddr());
    auto* to = reinterpret_cast<__ubuf__ half*>(target.GetPhyAddr());
    DataCopyPadGm2UBImpl(from, reinterpret_cast<__gm__ half*>(x), {1, 512, 0, 0, 0},
                         DataCopyPadExtParams<half>{});
    Order<HardEvent::MTE2_V>();
    __ubuf__ half* sources[16];
    __ubuf__ half* targets[16];
    for (int row = 0; row < 16; ++row) {
        sources[row] = from + row * 16;
        targets[row] = to + row * 16;
    }
    TransDataTo5HDImpl(targets, sources, TransDataTo5HDParams{false, false, 1, 0, 0});
    Order<HardEvent::V_MTE3>();
    DataCopyUB2GMImpl(reinterpret_cast<__gm__ half*>(y), to, {1, 16, 0, 0});

    const LocalTensor<float> values = Ub<float>(64, 1024);
    const LocalTensor<float> result = Ub<float>(64, 2048);
    DuplicateImpl(reinterpret_cast<__ubuf__ float*>(values.GetPhyAddr()), 0.5f, 64);
    ReduceSum(result, values, result, 64);
    const int64_t sum = GetAccVal();
    uint64_t kept = 0;
    GatherMask(result, values, 3, false, 0, {1, 1, 8, 0}, kept);
    printf("%llx %lld", sum, AscendCUtils::GetRsvdCnt());
    AscendCUtils::SetOverflow(0);
}
