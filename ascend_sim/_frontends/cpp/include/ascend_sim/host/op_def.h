// An operator's prototype: its inputs, outputs and attributes, and the chips that have it.
#pragma once

#include "ascend_sim/host/description.h"
#include "ascend_sim/host/registry.h"

namespace ops {

enum Option : uint8_t { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType : uint8_t { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope : uint8_t { ALL, TILING };
enum class FormatCheckOption : uint8_t { DEFAULT, STRICT };
enum class ScalarType : uint8_t {
    UINT64,
    INT64,
    UINT32,
    INT32,
    UINT16,
    INT16,
    UINT8,
    INT8,
    FLOAT32,
    FLOAT16
};

struct ScalarVar {
    ScalarVar() = default;

    template <typename T>
    ScalarVar(ScalarType /*type*/, T given) : value(static_cast<double>(given)) {}

    double value = 0;
};

}  // namespace ops

// A setting that changes neither a call's plan nor its values. It is recorded and no more.
#define ASCEND_SIM_NOTED(Self, Name) \
    template <typename... Args> \
    Self& Name(const Args&... /*args*/) { \
        return this->say(#Name, true); \
    }

namespace ops {

class OpParamDef : public ascend_sim::Described<OpParamDef> {
public:
    using Described::Described;

    OpParamDef& ParamType(Option option) { return say<int64_t>("option", option); }
    OpParamDef& DataType(const std::vector<ge::DataType>& types) { return say("types", &types); }
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& types) {
        return say("any_types", &types);
    }
    OpParamDef& Format(const std::vector<ge::Format>& formats) { return say("formats", &formats); }
    OpParamDef& FormatList(const std::vector<ge::Format>& formats) {
        return say("any_formats", &formats);
    }
    OpParamDef& ValueDepend(Option /*option*/, DependScope /*scope*/ = DependScope::ALL) {
        return say("is_value", true);
    }
    OpParamDef& OutputShapeDependOnCompute() { return say("is_sized_by_kernel", true); }
    OpParamDef& InitValue(uint64_t value) { return say("initial", value); }
    OpParamDef& InitValue(const ScalarVar& value) { return say("initial", value.value); }
    OpParamDef& InitValue(const std::vector<ScalarVar>& values) { return InitValue(values.at(0)); }

    OpParamDef& Follow(const char* name, FollowType type = FollowType::ALL) {
        if (type == FollowType::ALL || type == FollowType::DTYPE) {
            say("type_follows", name);
        }
        return type == FollowType::ALL || type == FollowType::SHAPE ? say("shape_follows", name)
                                                                    : *this;
    }

    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>& formats) {
        return say("unknown_formats", &formats);
    }
    OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>& types) {
        return say("binary_types", &types);
    }
    OpParamDef& FormatForBinQuery(const std::vector<ge::Format>& formats) {
        return say("binary_formats", &formats);
    }
    ASCEND_SIM_NOTED(OpParamDef, AutoContiguous)
    ASCEND_SIM_NOTED(OpParamDef, IgnoreContiguous)
    ASCEND_SIM_NOTED(OpParamDef, Scalar)
    ASCEND_SIM_NOTED(OpParamDef, ScalarList)
    ASCEND_SIM_NOTED(OpParamDef, To)
    ASCEND_SIM_NOTED(OpParamDef, Version)
    ASCEND_SIM_NOTED(OpParamDef, Comment)
};

class OpAttrDef : public ascend_sim::Described<OpAttrDef> {
public:
    using Described::Described;

#define ASCEND_SIM_ATTRIBUTE(Kind, ...) \
    OpAttrDef& Kind() { return say("kind", #Kind); } \
    OpAttrDef& Kind(__VA_ARGS__ const& value) { return Kind().say("default", &value); }

    ASCEND_SIM_ATTRIBUTE(Bool, bool)
    ASCEND_SIM_ATTRIBUTE(Int, int64_t)
    ASCEND_SIM_ATTRIBUTE(Float, float)
    ASCEND_SIM_ATTRIBUTE(String, const char*)
    ASCEND_SIM_ATTRIBUTE(ListBool, std::vector<bool>)
    ASCEND_SIM_ATTRIBUTE(ListInt, std::vector<int64_t>)
    ASCEND_SIM_ATTRIBUTE(ListFloat, std::vector<float>)
    ASCEND_SIM_ATTRIBUTE(ListListInt, std::vector<std::vector<int64_t>>)

    OpAttrDef& AttrType(Option option) { return say<int64_t>("option", option); }
    ASCEND_SIM_NOTED(OpAttrDef, Version)
    ASCEND_SIM_NOTED(OpAttrDef, Comment)
};

class OpAICoreConfig : public ascend_sim::Described<OpAICoreConfig> {
public:
    explicit OpAICoreConfig(const char* unit = "") : Described(ascend_sim::new_description(unit)) {}
    OpAICoreConfig(const OpAICoreConfig& other) : Described(copy_of(*other.description)) {}

    OpParamDef& Input(const char* name) { return part<OpParamDef>("inputs", name); }
    OpParamDef& Output(const char* name) { return part<OpParamDef>("outputs", name); }
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) { return say(key, value); }

    ASCEND_SIM_NOTED(OpAICoreConfig, DynamicCompileStaticFlag)
    ASCEND_SIM_NOTED(OpAICoreConfig, DynamicFormatFlag)
    ASCEND_SIM_NOTED(OpAICoreConfig, DynamicRankSupportFlag)
    ASCEND_SIM_NOTED(OpAICoreConfig, DynamicShapeSupportFlag)
    ASCEND_SIM_NOTED(OpAICoreConfig, NeedCheckSupportFlag)
    ASCEND_SIM_NOTED(OpAICoreConfig, PrecisionReduceFlag)
};

class OpAICoreDef : public ascend_sim::Described<OpAICoreDef> {
public:
    OpAICoreDef(ascend_sim::Description& prototype, const char* op)
        : Described(prototype), functions_(op) {}

    OpAICoreDef& SetTiling(ascend_sim::Tiling function) {
        functions_.Tiling(function);
        return *this;
    }

    OpAICoreDef& AddConfig(const char* unit, const OpAICoreConfig& config = OpAICoreConfig()) {
        set_part(*description, "configs", unit, *config.description);
        return *this;
    }

    OpAICoreDef& LaunchWithZeroEleOutputTensors(bool does) { return say("launches_empty", does); }
    ASCEND_SIM_NOTED(OpAICoreDef, SetCheckSupport)
    ASCEND_SIM_NOTED(OpAICoreDef, SetOpSelectFormat)
    ASCEND_SIM_NOTED(OpAICoreDef, SetOpSupportInfo)
    ASCEND_SIM_NOTED(OpAICoreDef, SetOpSpecInfo)
    ASCEND_SIM_NOTED(OpAICoreDef, SetParamGeneralize)

private:
    gert::OpImplRegisterV2 functions_;
};

class OpDef : public ascend_sim::Described<OpDef> {
public:
    explicit OpDef(const char* type)
        : Described(ascend_sim::new_description(type)),
          core_(*description, type),
          functions_(type) {}

    OpParamDef& Input(const char* name) { return part<OpParamDef>("inputs", name); }
    OpParamDef& Output(const char* name) { return part<OpParamDef>("outputs", name); }
    OpAttrDef& Attr(const char* name) { return part<OpAttrDef>("attrs", name); }
    OpAICoreDef& AICore() { return core_; }

    OpDef& SetInferShape(ascend_sim::InferShape function) {
        functions_.InferShape(function);
        return *this;
    }

    OpDef& SetInferDataType(ascend_sim::InferDataType function) {
        functions_.InferDataType(function);
        return *this;
    }

    ASCEND_SIM_NOTED(OpDef, SetInferShapeRange)
    ASCEND_SIM_NOTED(OpDef, FormatMatchMode)
    ASCEND_SIM_NOTED(OpDef, EnableFallBack)
    ASCEND_SIM_NOTED(OpDef, Comment)

private:
    OpAICoreDef core_;
    gert::OpImplRegisterV2 functions_;
};

}  // namespace ops

namespace ascend_sim {

// A prototype is made when it is first needed, as it may use other files' static variables.
bool register_prototype(const char* op, ops::OpDef (*make)());
bool register_config(const char* op, const char* unit, ops::OpAICoreConfig (*make)());

}  // namespace ascend_sim

#define OP_ADD(op, ...) \
    static const bool ASCEND_SIM_UNIQUE(added_, __COUNTER__) = \
        ascend_sim::register_prototype(#op, []() -> ops::OpDef { return op(#op); })
#define REGISTER_OP_AICORE_CONFIG(op, unit, ...) \
    static const bool ASCEND_SIM_UNIQUE(added_, __COUNTER__) = \
        ascend_sim::register_config(#op, #unit, __VA_ARGS__)
