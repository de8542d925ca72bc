// y = factor * x, in the layout of a new project.
#include "register/op_def_registry.h"
#include "scale_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus Tile(gert::TilingContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const uint32_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const uint32_t cores = platform.GetCoreNumAiv();
    const uint32_t share = (total + cores * 16 - 1) / (cores * 16) * 16;
    const float factor = *context->GetAttrs()->GetFloat(0);
    if (factor == 0) {
        REPORT_INNER_ERR_MSG("E1", "the factor is %g", factor);
        return ge::GRAPH_FAILED;
    }
    ScaleTilingData tiling;
    tiling.set_total(total);
    tiling.set_share(share);
    tiling.set_tile(ubBytes / 96);
    tiling.set_factor(factor);
    gert::TilingData* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim((total + share - 1) / share);
    context->SetTilingKey(share > tiling.get_tile() ? 2 : 1);
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

namespace ops {
class Scale : public OpDef {
public:
    explicit Scale(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        Attr("factor").AttrType(OPTIONAL).Float(2.0);
        SetInferShape(InferShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Scale);
}  // namespace ops
