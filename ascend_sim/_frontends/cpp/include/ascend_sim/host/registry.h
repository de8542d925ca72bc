// How host code registers an operator's functions.
#pragma once

#include "ascend_sim/host/contexts.h"

namespace ascend_sim {

using InferShape = ge::graphStatus (*)(gert::InferShapeContext*);
using InferDataType = ge::graphStatus (*)(gert::InferDataTypeContext*);
using Tiling = ge::graphStatus (*)(gert::TilingContext*);
using TilingParse = ge::graphStatus (*)(gert::TilingParseContext*);

struct Functions {
    InferShape infer_shape = nullptr;
    InferDataType infer_data_type = nullptr;
    Tiling tiling = nullptr;
    TilingParse tiling_parse = nullptr;
    void* (*make_compile_info)() = nullptr;
    void (*free_compile_info)(void* info) = nullptr;
    uint64_t value_inputs = 0;  // A bit for each.
};

Functions& functions_of(const char* op);

// The first registration stands, as a chip's own code is linked before other chips'.
template <typename F>
void register_once(F& slot, F function) {
    slot = slot != nullptr ? slot : function;
}

}  // namespace ascend_sim

namespace gert {

enum class TilingPlacement : uint8_t { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    explicit OpImplRegisterV2(const char* op) : functions_(&ascend_sim::functions_of(op)) {}

    OpImplRegisterV2& InferShape(ascend_sim::InferShape function) {
        ascend_sim::register_once(functions_->infer_shape, function);
        return *this;
    }

    OpImplRegisterV2& InferDataType(ascend_sim::InferDataType function) {
        ascend_sim::register_once(functions_->infer_data_type, function);
        return *this;
    }

    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput() {
        return InferDataType([](InferDataTypeContext* context) {
            for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index) {
                context->SetOutputDataType(index, context->GetInputDataType(0));
            }
            return ge::GRAPH_SUCCESS;
        });
    }

    OpImplRegisterV2& Tiling(ascend_sim::Tiling function, size_t /*maxDataSize*/ = 0) {
        ascend_sim::register_once(functions_->tiling, function);
        return *this;
    }

    template <typename T>
    OpImplRegisterV2& TilingParse(ascend_sim::TilingParse function) {
        if (functions_->tiling_parse == nullptr) {
            functions_->tiling_parse = function;
            functions_->make_compile_info = []() -> void* { return new T(); };
            functions_->free_compile_info = [](void* info) { delete static_cast<T*>(info); };
        }
        return *this;
    }

    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs) {
        for (const int32_t input : inputs) {
            functions_->value_inputs |= uint64_t{1} << input;
        }
        return *this;
    }

    OpImplRegisterV2& TilingInputsDataDependency(
        std::initializer_list<int32_t> inputs,
        std::initializer_list<TilingPlacement> /*places*/ = {}) {
        return InputsDataDependency(inputs);
    }

    // These concern only the graph engine and the choice of a prebuilt binary.
#define ASCEND_SIM_NOT_CONSULTED(Name) \
    template <typename... Args> \
    __attribute__((always_inline)) OpImplRegisterV2& Name(const Args&... /*args*/) { \
        return *this; \
    }
    ASCEND_SIM_NOT_CONSULTED(InferShapeRange)
    ASCEND_SIM_NOT_CONSULTED(GenSimplifiedKey)
    ASCEND_SIM_NOT_CONSULTED(PrivateAttr)
    OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t> /*outputs*/) {
        return *this;
    }

private:
    ascend_sim::Functions* functions_;
};

}  // namespace gert

#define ASCEND_SIM_PASTE(first, second) first##second
#define ASCEND_SIM_UNIQUE(prefix, number) ASCEND_SIM_PASTE(prefix, number)
#define IMPL_OP(op) \
    static const gert::OpImplRegisterV2 ASCEND_SIM_UNIQUE(registered_, __COUNTER__) = \
        gert::OpImplRegisterV2(#op)
#define IMPL_OP_INFERSHAPE(op) IMPL_OP(op)
#define IMPL_OP_OPTILING(op) IMPL_OP(op)
#define DEVICE_IMPL_OP_OPTILING(op) IMPL_OP(op)
