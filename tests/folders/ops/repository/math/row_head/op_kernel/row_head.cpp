#include "../shared/views.h"
#include "kernel_operator.h"
#include "row_head_tiling.h"

using namespace AscendC;

template <typename T, bool isOrdered>
__global__ __aicore__ void row_head(GM_ADDR x, GM_ADDR length, GM_ADDR y, GM_ADDR workspace,
                                    GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(RowHeadTiling);
    GET_TILING_DATA(data, tiling);
    LocalTensor<T> head(TPosition::VECCALC, 0, 1024);
    const DataCopyExtParams exact{1, data.length * static_cast<uint32_t>(sizeof(T)), 0, 0, 0};
    for (int64_t row = GetBlockIdx(); row < data.input.rows; row += GetBlockNum()) {
        DataCopyPad(head, View<T>(x)[row * data.input.width], exact, {});
        if constexpr (isOrdered) {
            PipeBarrier<PIPE_ALL>();
        }
        DataCopyPad(View<T>(y)[row * data.length], head, exact);
        PipeBarrier<PIPE_ALL>();
    }
}
