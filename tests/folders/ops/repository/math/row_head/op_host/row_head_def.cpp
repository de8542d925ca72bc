// The first `length` elements of each row, in the layout of the vendor's open repositories.
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"

namespace ops {
class RowHead : public OpDef {
public:
    explicit RowHead(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT16});
        Input("length").ParamType(REQUIRED).DataTypeList({ge::DT_INT64}).ValueDepend(REQUIRED);
        Output("y").ParamType(REQUIRED).Follow("x", FollowType::DTYPE);
        Attr("mode").AttrType(REQUIRED).String();
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(RowHead);

static ge::graphStatus Infer(gert::InferShapeContext* context) {
    const int64_t length = *context->GetInputTensor(1)->GetData<int64_t>();
    *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0), length};
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_INFERSHAPE(RowHead).InferShape(Infer).InputsDataDependency({1});
}  // namespace ops
