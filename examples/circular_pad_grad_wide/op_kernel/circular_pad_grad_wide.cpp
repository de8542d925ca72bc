// A core takes a rectangle of y, and cuts it wherever the pads that fold onto it change. Each
// source of a tile is then a rectangle of x that loads to the start of a buffer, so no operand is
// misaligned, every element of y is written once, and no workspace is needed.
#include "kernel_operator.h"

namespace CircularPadGradWide {

using namespace AscendC;

constexpr int64_t BLOCK_BYTES = 32;
constexpr int64_t MAX_COPY_ROWS = 4095;
constexpr int64_t NO_SOURCE = -1;

__aicore__ inline int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }
__aicore__ inline int64_t Positive(int64_t value) { return value > 0 ? value : 0; }
__aicore__ inline int64_t Pieces(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }

struct Axis {
    int64_t extent;
    int64_t leading;
    int64_t trailing;

    __aicore__ inline int64_t Unpadded() const { return extent - leading - trailing; }

    // The place in x that lands on a place in y after -1, 0 or 1 wraps, if there is one.
    __aicore__ inline int64_t Source(int64_t place, int64_t wraps) const {
        const int64_t kept = extent - Positive(leading) - Positive(trailing);
        const int64_t offset = place - Positive(-leading);
        const int64_t source = Positive(leading) + offset + wraps * kept;
        return offset >= 0 && offset < kept && source >= 0 && source < extent ? source : NO_SOURCE;
    }

    // For how many places of y, from this one on, the same pads fold onto it.
    __aicore__ inline int64_t RunLength(int64_t place) const {
        int64_t end = Unpadded();
        const int64_t start = Positive(-leading);
        const int64_t stop = end - Positive(-trailing);
        const int64_t edges[] = {start, start + Positive(trailing), stop - Positive(leading), stop};
        for (const int64_t edge : edges) {
            if (place < edge && edge < end) {
                end = edge;
            }
        }
        return end - place;
    }
};

// `row` counts the rows of all the planes of y.
struct Rectangle {
    int64_t row;
    int64_t rows;
    int64_t column;
    int64_t columns;
};

template <typename T>
class Kernel {
public:
    __aicore__ inline Kernel(TPipe& pipe, GM_ADDR x, GM_ADDR y,
                             const CircularPadGradWideTilingData& tiling)
        : tiling_(tiling),
          depth_{tiling.depth, tiling.front, tiling.back},
          height_{tiling.height, tiling.top, tiling.bottom},
          width_{tiling.width, tiling.left, tiling.right} {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
        pipe.InitBuffer(loaded_, tiling.bufferNum, tiling.tileElems * SIZE);
        pipe.InitBuffer(stored_, tiling.bufferNum, tiling.tileElems * SIZE);
        if constexpr (!IS_FLOAT) {
            pipe.InitBuffer(wide_, 2 * tiling.tileElems * sizeof(float));
        }
    }

    __aicore__ inline void Process() {
        const int64_t strips = Pieces(width_.Unpadded(), tiling_.columnsPerCore);
        const int64_t firstRow = GetBlockIdx() / strips * tiling_.rowsPerCore;
        const int64_t firstColumn = GetBlockIdx() % strips * tiling_.columnsPerCore;
        const int64_t endRow = Least(firstRow + tiling_.rowsPerCore, tiling_.rows);
        const int64_t endColumn = Least(firstColumn + tiling_.columnsPerCore, width_.Unpadded());
        Rectangle run{};
        for (run.row = firstRow; run.row < endRow; run.row += run.rows) {
            run.rows = Least(height_.RunLength(run.row % height_.Unpadded()), endRow - run.row);
            for (run.column = firstColumn; run.column < endColumn; run.column += run.columns) {
                run.columns = Least(width_.RunLength(run.column), endColumn - run.column);
                FoldRun(run);
            }
        }
    }

private:
    static constexpr int64_t SIZE = sizeof(T);
    static constexpr bool IS_FLOAT = SIZE == sizeof(float);

    __aicore__ inline static int64_t Padded(int64_t columns) {
        return Pieces(columns * SIZE, BLOCK_BYTES) * BLOCK_BYTES / SIZE;
    }

    // Cuts rows and columns that have the same sources into tiles of like width.
    __aicore__ inline void FoldRun(const Rectangle& run) {
        const int64_t width = Padded(Pieces(run.columns, Pieces(run.columns, tiling_.tileElems)));
        const int64_t height = Least(tiling_.tileElems / width, MAX_COPY_ROWS);
        for (int64_t down = 0; down < run.rows; down += height) {
            for (int64_t across = 0; across < run.columns; across += width) {
                FoldTile({run.row + down, Least(height, run.rows - down), run.column + across,
                          Least(width, run.columns - across)});
            }
        }
    }

    __aicore__ inline void FoldTile(const Rectangle& tile) {
        const int64_t plane = tile.row / height_.Unpadded();
        const int64_t volume = plane / depth_.Unpadded();
        const int32_t count = tile.rows * Padded(tile.columns);
        LocalTensor<T> result = stored_.AllocTensor<T>();
        int64_t sources = 0;
        for (int64_t wrapsOfDepth = -1; wrapsOfDepth <= 1; ++wrapsOfDepth) {
            const int64_t layer = depth_.Source(plane % depth_.Unpadded(), wrapsOfDepth);
            for (int64_t wraps = 0; layer != NO_SOURCE && wraps < 9; ++wraps) {
                const int64_t line = height_.Source(tile.row % height_.Unpadded(), wraps / 3 - 1);
                const int64_t column = width_.Source(tile.column, wraps % 3 - 1);
                if (line == NO_SOURCE || column == NO_SOURCE) {
                    continue;
                }
                const int64_t row = (volume * depth_.extent + layer) * height_.extent + line;
                LocalTensor<T> addend = Load(row * width_.extent + column, tile);
                Accumulate(result, addend, count, sources++ == 0);
                loaded_.FreeTensor(addend);
            }
        }
        if (sources == 0) {
            Duplicate(result.template ReinterpretCast<int16_t>(), int16_t{0}, count * SIZE / 2);
        } else if constexpr (!IS_FLOAT) {
            PipeBarrier<PIPE_V>();
            Cast(result, wide_.Get<float>(), RoundMode::CAST_ROUND, count);
        }
        stored_.EnQue(result);
        Store(tile);
    }

    __aicore__ inline static DataCopyExtParams Rows(const Rectangle& tile, int64_t srcGap,
                                                    int64_t dstGap) {
        return {static_cast<uint16_t>(tile.rows), static_cast<uint32_t>(tile.columns * SIZE),
                static_cast<uint32_t>(srcGap * SIZE), static_cast<uint32_t>(dstGap * SIZE), 0};
    }

    __aicore__ inline LocalTensor<T> Load(int64_t corner, const Rectangle& tile) {
        LocalTensor<T> addend = loaded_.AllocTensor<T>();
        const int64_t gap = tile.rows > 1 ? width_.extent - tile.columns : 0;
        DataCopyPad(addend, x_[corner], Rows(tile, gap, 0), DataCopyPadExtParams<T>{});
        loaded_.EnQue(addend);
        return loaded_.DeQue<T>();
    }

    __aicore__ inline void Store(const Rectangle& tile) {
        LocalTensor<T> result = stored_.DeQue<T>();
        const int64_t gap = tile.rows > 1 ? width_.Unpadded() - tile.columns : 0;
        DataCopyPad(y_[tile.row * width_.Unpadded() + tile.column], result, Rows(tile, 0, gap));
        stored_.FreeTensor(result);
    }

    __aicore__ inline void Accumulate(const LocalTensor<T>& result, const LocalTensor<T>& addend,
                                      int32_t count, bool isFirst) {
        PipeBarrier<PIPE_V>();
        if constexpr (IS_FLOAT) {
            if (isFirst) {
                DataCopy(result, addend, count);
            } else {
                Add(result, result, addend, count);
            }
        } else {
            const LocalTensor<float> sums = wide_.Get<float>();
            const LocalTensor<float> widened = isFirst ? sums : sums[tiling_.tileElems];
            Cast(widened, addend, RoundMode::CAST_NONE, count);
            if (!isFirst) {
                PipeBarrier<PIPE_V>();
                Add(sums, sums, widened, count);
            }
        }
    }

    const CircularPadGradWideTilingData& tiling_;
    const Axis depth_;
    const Axis height_;
    const Axis width_;
    GlobalTensor<T> x_;
    GlobalTensor<T> y_;
    TQue<TPosition::VECIN, 1> loaded_;
    TQue<TPosition::VECOUT, 1> stored_;
    TBuf<TPosition::VECCALC> wide_;
};

}  // namespace CircularPadGradWide

extern "C" __global__ __aicore__ void circular_pad_grad_wide(GM_ADDR x, GM_ADDR y,
                                                             GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA(data, tiling);
    AscendC::TPipe pipe;
    CircularPadGradWide::Kernel<DTYPE_X>(pipe, x, y, data).Process();
}
