// The gradient of circular padding. Cores take bands of rows, and share a row if there are few.
#include <algorithm>
#include <array>

#include "circular_pad_grad_wide_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

constexpr int64_t BLOCK_BYTES = 32;
constexpr int64_t BUFFERS = 2;
// Cores share a row in strips of whole multiples of this.
constexpr int64_t STRIP_BYTES = 4096;

struct Axis {
    int64_t extent = 1;
    int64_t leading = 0;
    int64_t trailing = 0;

    int64_t Unpadded() const { return extent - leading - trailing; }

    bool WrapsAtMostOnce() const {
        const int64_t kept =
            extent - std::max<int64_t>(leading, 0) - std::max<int64_t>(trailing, 0);
        return kept > 0 && std::max(leading, trailing) <= kept;
    }
};

// The width, the height and the depth.
using Axes = std::array<Axis, 3>;

int64_t CeilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

// Returns the number of padded axes, or 0 if the pads do not suit the shape.
size_t ReadAxes(const gert::Shape& shape, const gert::RuntimeAttrs& attrs, Axes& axes) {
    const auto* pads = attrs.GetListInt(0);
    const size_t count = pads->GetSize() / 2;
    if ((pads->GetSize() != 4 && pads->GetSize() != 6) || shape.GetDimNum() < count) {
        return 0;
    }
    for (size_t index = 0; index < count; ++index) {
        const int64_t* pair = pads->GetData() + 2 * index;
        axes[index] = {shape.GetDim(shape.GetDimNum() - 1 - index), pair[0], pair[1]};
        if (!axes[index].WrapsAtMostOnce()) {
            return 0;
        }
    }
    return count;
}

ge::graphStatus InferOutputShape(gert::InferShapeContext* context) {
    gert::Shape& shape = *context->GetOutputShape(0);
    shape = *context->GetInputShape(0);
    Axes axes;
    const size_t count = ReadAxes(shape, *context->GetAttrs(), axes);
    for (size_t index = 0; index < count; ++index) {
        shape.SetDim(shape.GetDimNum() - 1 - index, axes[index].Unpadded());
    }
    return count == 0 ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

ge::graphStatus InferOutputType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}

void DescribeAxes(const Axes& axes, optiling::CircularPadGradWideTilingData& tiling) {
    tiling.set_width(axes[0].extent);
    tiling.set_left(axes[0].leading);
    tiling.set_right(axes[0].trailing);
    tiling.set_height(axes[1].extent);
    tiling.set_top(axes[1].leading);
    tiling.set_bottom(axes[1].trailing);
    tiling.set_depth(axes[2].extent);
    tiling.set_front(axes[2].leading);
    tiling.set_back(axes[2].trailing);
}

ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    Axes axes;
    if (ReadAxes(shape, *context->GetAttrs(), axes) == 0 || shape.GetShapeSize() == 0) {
        return ge::GRAPH_FAILED;
    }
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const int64_t cores = platform.GetCoreNumAiv();
    const int64_t size = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());

    // A 16-bit tile also has its sums and one addend in float32.
    const int64_t bytesPerElem = 2 * BUFFERS * size + (size == 4 ? 0 : 2 * 4);
    const int64_t tileElems =
        static_cast<int64_t>(ubBytes) / bytesPerElem / BLOCK_BYTES * BLOCK_BYTES;

    const int64_t volumes =
        shape.GetShapeSize() / (axes[0].extent * axes[1].extent * axes[2].extent);
    const int64_t rows = volumes * axes[2].Unpadded() * axes[1].Unpadded();
    const int64_t rowsPerCore = CeilDiv(rows, cores);
    const int64_t bands = CeilDiv(rows, rowsPerCore);
    const int64_t unit = STRIP_BYTES / size;
    const int64_t columnsPerCore = CeilDiv(CeilDiv(axes[0].Unpadded(), cores / bands), unit) * unit;

    optiling::CircularPadGradWideTilingData tiling;
    DescribeAxes(axes, tiling);
    tiling.set_rows(rows);
    tiling.set_rowsPerCore(rowsPerCore);
    tiling.set_columnsPerCore(columnsPerCore);
    tiling.set_tileElems(tileElems);
    tiling.set_bufferNum(BUFFERS);
    gert::TilingData* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(bands * CeilDiv(axes[0].Unpadded(), columnsPerCore));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class CircularPadGradWide : public OpDef {
public:
    explicit CircularPadGradWide(const char* name) : OpDef(name) {
        const std::vector<ge::DataType> types{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
        const std::vector<ge::Format> formats(types.size(), ge::FORMAT_ND);
        Input("x").ParamType(REQUIRED).DataType(types).Format(formats);
        Output("y").ParamType(REQUIRED).DataType(types).Format(formats);
        Attr("paddings").AttrType(OPTIONAL).ListInt({1, 1, 1, 1});
        SetInferShape(InferOutputShape).SetInferDataType(InferOutputType);
        AICore().SetTiling(Tile);
        AICore().AddConfig("ascend910b");
        AICore().AddConfig("ascend910_93");
    }
};

OP_ADD(CircularPadGradWide);

}  // namespace ops
