#include "../../op_kernel/row_head_tiling.h"

#include "op_host/rounding.h"
#include "register/op_impl_registry.h"

struct CompileInfo {
    int64_t cores;
};

static ge::graphStatus Parse(gert::TilingParseContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->GetCompiledInfo<CompileInfo>()->cores = platform.GetCoreNumAiv();
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const std::string mode = context->GetAttrs()->GetStr(0);
    const int64_t length = *context->GetInputTensor(1)->GetData<int64_t>();
    const bool fits = shape.GetDimNum() == 2 && length <= std::min<int64_t>(shape[1], 1024);
    if (!fits || (mode != "ordered" && mode != "hasty")) {
        return ge::GRAPH_FAILED;
    }
    *context->GetTilingData<RowHeadTiling>() = {{shape[0], shape[1]}, uint32_t(length)};
    const int64_t share = CeilDiv(shape[0], context->GetCompileInfo<CompileInfo>()->cores);
    context->SetBlockDim(CeilDiv(shape[0], share));
    ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), mode == "ordered");
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(RowHead).Tiling(Tile).TilingParse<CompileInfo>(Parse);
