// The high-level API. Each kernel works on slots of 4,096 bytes, which it loads and stores whole.
#include "common.h"

constexpr uint32_t SLOT_BYTES = 4096;
constexpr uint32_t SLOTS = 12;

struct Slots {
    explicit Slots(GM_ADDR address) : memory(Gm<uint8_t>(address)) {
        DataCopy(Ub<uint8_t>(SLOTS * SLOT_BYTES), memory, SLOTS * SLOT_BYTES);
        PipeBarrier<PIPE_ALL>();
    }

    ~Slots() {
        PipeBarrier<PIPE_ALL>();
        DataCopy(memory, Ub<uint8_t>(SLOTS * SLOT_BYTES), SLOTS * SLOT_BYTES);
    }

    GlobalTensor<uint8_t> memory;
};

template <typename T = float>
LocalTensor<T> Slot(uint32_t index) {
    return Ub<T>(SLOT_BYTES / sizeof(T), index * SLOT_BYTES);
}

LocalTensor<uint8_t> Temporary(uint32_t size) {
    return Ub<uint8_t>(size, SLOTS * SLOT_BYTES);
}

extern "C" __global__ __aicore__ void mathematics(GM_ADDR memory) {
    const Slots slots(memory);
    Tanh(Slot(2), Slot(0));
    Sin<float, false>(Slot(3), Slot(0), Temporary(768), 100);
    Power(Slot(4), Slot(0), 2.0f, 100);
    Power<float, false>(Slot(5), 3.0f, Slot(0), Temporary(2048));
    void (*const logarithm)(const LocalTensor<float>&, const LocalTensor<float>&, uint32_t) =
        Log<float, false>;
    logarithm(Slot(6), Slot(4), 100);
    Fmod(Slot(7), Slot(0), Slot(1), 100);
    Exp<float, 8>(Slot(8), Slot(0), 100);
    ClampMin(Slot(9), Slot(0), 0.5f, 100);
    Gelu<float, true>(Slot(10), Slot(0), 100);
    SwiGLU(Slot(11), Slot(0), Slot(1), 1.5f);
}

extern "C" __global__ __aicore__ void axes(GM_ADDR memory) {
    const Slots slots(memory);
    const uint32_t shape[] = {6, 70}, column[] = {6, 1};
    ReduceSum<float, Pattern::Reduce::AR>(Slot(2), Slot(0), Temporary(256), shape, true);
    ReduceMax<float, Pattern::Reduce::RA>(Slot(3), Slot(0), shape, true);
    BroadCast<float, 2, 1>(Slot(4), Slot(2), shape, column);
    Sum(Slot(5), Slot(0), {6, 72, 70});
    Mean(Slot(6), Slot(0), MeanParams{6, 72, 70});
    CumSum(Slot(7), Slot(8), Slot(0), {6, 72});
    ArithProgression<int32_t>(Slot<int32_t>(9), 4, 3, 50);
    TopK<float>(Slot(10), Slot<int32_t>(11), Slot(0), {}, {}, 5, {}, {3, 96, 90}, false);
}

extern "C" __global__ __aicore__ void softmax(GM_ADDR memory) {
    const Slots slots(memory);
    const SoftMaxTiling tiling = SoftMaxFlashV2TilingFunc({6, 72, 6, 72}, 4, 4, 0);
    SoftMax<float>(Slot(2), Slot(3), Slot(4), Slot(0), tiling, {6, 72, 6, 70});
    SoftMax(Slot(5), Slot(0), Temporary(1024), tiling);
    SoftmaxFlashV2<float, true>(Slot(6), Slot(7), Slot(8), Slot(1), Slot(9), Slot(3), Slot(4),
                                tiling);
    SoftmaxGrad(Slot(10), Slot(1), Slot(5), tiling);
}

extern "C" __global__ __aicore__ void norms(GM_ADDR memory) {
    const Slots slots(memory);
    LayerNormTiling layer{2, 3, 72, 70};
    LayerNorm(Slot(2), Slot(3), Slot(4), Slot(0), Slot(1), Slot(1)[72], 0.25f, layer);
    RmsNormTiling rms{2, 3, 72, 70};
    RmsNorm(Slot(5), Slot(0), Slot(1), 0.25f, rms);
    Normalize<float, float, false, NLCFG_NOBETA>(Slot(6), Slot(7), Slot(3), Slot(4), Slot(0),
                                                 Slot(1), Slot(1), 0.25f, {6, 70, 72});
    WelfordUpdate(Slot(8), Slot(9), Slot(0), Slot(0), Slot(1), {1, 64, 64, 0.5f});
}

extern "C" __global__ __aicore__ void conversions(GM_ADDR memory) {
    const Slots slots(memory);
    AscendQuant(Slot<int8_t>(2), Slot(0), 20.0f, 1.0f, 128);
    const uint32_t shape[] = {1, 32};
    LocalTensor<half> offsets = Slot<half>(1);
    offsets.SetShapeInfo(ShapeInfo(2, shape));
    AscendAntiQuant<int8_t, half, false>(Slot<half>(3), Slot<int8_t>(2), offsets, Slot<half>(1), 4);
    AscendDequant(Slot(4), Slot<int32_t>(0), Slot(1), {4, 32, 32});
    SelectWithBytesMask(Slot(5), Slot(0), 9.0f, Slot<uint8_t>(2), Temporary(512), {4, 32, 32});
    PadTiling pad{8, 13, 13};
    Pad(Slot(6), Slot(0), {1, 2, 5}, pad);
    ConfusionTransposeTiling turn{16, 32};
    Transpose(Slot(7), Slot(0), TransposeType::TRANSPOSE_ND2ND_ONLY, turn);
    static constexpr TransDataConfig config{DataFormat::NCDHW, DataFormat::NDC1HWC0};
    const Layout from = MakeLayout(MakeShape(1, 5, 2, 3, 4), MakeStride());
    const Layout to = MakeLayout(MakeShape(1, 2, 1, 3, 4, 16), MakeStride());
    TransData<config>(Slot<half>(8), Slot<half>(0),
                      TransDataParams<decltype(from), decltype(to)>{from, to});
}
