// What an operator's inference and tiling functions are given.
#pragma once

#include "ascend_sim/host/tensors.h"
#include "platform/platform_ascendc.h"

namespace gert {

// Where the tensors of one declared input or output lie among all that a call has.
class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}

    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    size_t start_;
    size_t count_;
};

class TilingData {
public:
    void* GetData() { return bytes.data(); }
    const void* GetData() const { return bytes.data(); }
    size_t GetCapacity() const { return bytes.size(); }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }

    void* Expand(size_t size) {
        if (size_ + size > bytes.size()) {
            return nullptr;
        }
        size_ += size;
        return bytes.data() + size_ - size;
    }

    template <typename T>
    ge::graphStatus Append(const T* data, size_t count) {
        void* place = Expand(count * sizeof(T));
        return place != nullptr && std::memcpy(place, data, count * sizeof(T)) ? ge::GRAPH_SUCCESS
                                                                               : ge::GRAPH_FAILED;
    }

    template <typename T>
    ge::graphStatus Append(const T& data) {
        return Append(&data, 1);
    }

    std::vector<uint8_t> bytes;

private:
    size_t size_ = 0;
};

}  // namespace gert

namespace ascend_sim {

// The inputs, or the outputs, of a call. An absent optional tensor takes no place among them.
struct Side {
    std::vector<gert::Tensor> tensors;
    std::vector<gert::AnchorInstanceInfo> declared;

    gert::Tensor* at(size_t index) { return index < tensors.size() ? &tensors[index] : nullptr; }

    const gert::AnchorInstanceInfo* anchor(size_t position) const {
        return position < declared.size() ? &declared[position] : nullptr;
    }

    gert::Tensor* of(size_t position, size_t item = 0) {
        const gert::AnchorInstanceInfo* found = anchor(position);
        return found != nullptr && item < found->GetInstanceNum()
                   ? at(found->GetInstanceStart() + item)
                   : nullptr;
    }
};

constexpr size_t MAX_WORKSPACES = 16;

// One call, and all that its host functions have said about it.
struct Node {
    std::string type;
    Side inputs;
    Side outputs;
    gert::RuntimeAttrs attrs;
    void* compile_info = nullptr;
    gert::TilingData data;
    const char* data_type = "";
    size_t workspaces[MAX_WORKSPACES] = {};
    size_t workspace_count = 0;
    uint64_t key = 0;
    uint32_t blocks = 0;
    uint32_t schedule_mode = 0;
    uint32_t local_memory_bytes = 0;
    bool needs_clearing = false;
};

// Gives the four ways to name an input: by its place, or as required, optional or in a list.
#define ASCEND_SIM_INPUT_GETTERS(Thing, view) \
    auto GetInput##Thing(size_t index) const { return view(node_->inputs.at(index)); } \
    auto GetRequiredInput##Thing(size_t position) const { \
        return view(node_->inputs.of(position)); \
    } \
    auto GetOptionalInput##Thing(size_t position) const { \
        return view(node_->inputs.of(position)); \
    } \
    auto GetDynamicInput##Thing(size_t position, size_t item) const { \
        return view(node_->inputs.of(position, item)); \
    }

inline const gert::Tensor* tensor_of(const gert::Tensor* tensor) { return tensor; }
inline const gert::CompileTimeTensorDesc* desc_of(const gert::Tensor* tensor) { return tensor; }
inline const gert::Shape* shape_of(const gert::Tensor* tensor) {
    return tensor != nullptr ? &tensor->GetOriginShape() : nullptr;
}
inline const gert::StorageShape* shapes_of(const gert::Tensor* tensor) {
    return tensor != nullptr ? &tensor->GetShape() : nullptr;
}
inline ge::DataType type_of(const gert::Tensor* tensor) {
    return tensor != nullptr ? tensor->GetDataType() : ge::DT_UNDEFINED;
}
inline const gert::Stride* no_stride(const gert::Tensor* /*tensor*/) { return nullptr; }

}  // namespace ascend_sim

namespace gert {

class ComputeNodeInfo {
public:
    explicit ComputeNodeInfo(ascend_sim::Node& node) : node_(&node) {}

    const char* GetNodeType() const { return node_->type.c_str(); }
    const char* GetNodeName() const { return node_->type.c_str(); }
    const RuntimeAttrs* GetAttrs() const { return &node_->attrs; }
    size_t GetInputsNum() const { return node_->inputs.tensors.size(); }
    size_t GetOutputsNum() const { return node_->outputs.tensors.size(); }
    size_t GetIrInputsNum() const { return node_->inputs.declared.size(); }
    size_t GetIrOutputsNum() const { return node_->outputs.declared.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t position) const {
        return node_->inputs.anchor(position);
    }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t position) const {
        return node_->outputs.anchor(position);
    }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const {
        return node_->inputs.at(index);
    }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const {
        return node_->outputs.at(index);
    }

protected:
    ascend_sim::Node* node_;
};

class ExtendedKernelContext : public ComputeNodeInfo {
public:
    using ComputeNodeInfo::ComputeNodeInfo;

    ASCEND_SIM_INPUT_GETTERS(Desc, ascend_sim::desc_of)

    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const {
        return GetOutputTdInfo(index);
    }
    const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
    size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t position) const {
        return GetInputInstanceInfo(position);
    }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t position) const {
        return GetOutputInstanceInfo(position);
    }
};

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ASCEND_SIM_INPUT_GETTERS(Shape, ascend_sim::shape_of)
    ASCEND_SIM_INPUT_GETTERS(Tensor, ascend_sim::tensor_of)

    Shape* GetOutputShape(size_t index) {
        Tensor* tensor = node_->outputs.at(index);
        return tensor != nullptr ? &tensor->MutableOriginShape() : nullptr;
    }
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ASCEND_SIM_INPUT_GETTERS(DataType, ascend_sim::type_of)

    ge::DataType GetOutputDataType(size_t index) const {
        return ascend_sim::type_of(node_->outputs.at(index));
    }

    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
        Tensor* tensor = node_->outputs.at(index);
        if (tensor == nullptr) {
            return ge::GRAPH_PARAM_INVALID;
        }
        tensor->SetDataType(type);
        return ge::GRAPH_SUCCESS;
    }
};

// Every extent of a call is known, so no function that takes this is ever called.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t index) const;
    const Range<Shape>* GetOptionalInputShapeRange(size_t position) const;
    const Range<Tensor>* GetInputTensorRange(size_t index) const;
    Range<Shape>* GetOutputShapeRange(size_t index);
};

class TilingParseContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    fe::PlatFormInfos* GetPlatformInfo() const { return &ascend_sim::current_platform; }
    const char* GetCompiledJson() const { return "{}"; }

    template <typename T>
    T* GetCompiledInfo() {
        return static_cast<T*>(node_->compile_info);
    }
};

class TilingContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ASCEND_SIM_INPUT_GETTERS(Shape, ascend_sim::shapes_of)
    ASCEND_SIM_INPUT_GETTERS(Tensor, ascend_sim::tensor_of)
    // A kernel is given contiguous tensors.
    ASCEND_SIM_INPUT_GETTERS(Stride, ascend_sim::no_stride)
    bool InputIsView(size_t /*index*/) const { return false; }

    const StorageShape* GetOutputShape(size_t index) const {
        return ascend_sim::shapes_of(node_->outputs.at(index));
    }
    fe::PlatFormInfos* GetPlatformInfo() const { return &ascend_sim::current_platform; }
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }

    template <typename T = void>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(node_->compile_info);
    }

    TilingData* GetRawTilingData() const { return &node_->data; }

    template <typename T>
    T* GetTilingData() const {
        if (sizeof(T) > node_->data.GetCapacity()) {
            return nullptr;
        }
        node_->data_type = __PRETTY_FUNCTION__;
        node_->data.SetDataSize(sizeof(T));
        return static_cast<T*>(node_->data.GetData());
    }

    size_t GetWorkspaceNum() const { return node_->workspace_count; }

    size_t* GetWorkspaceSizes(size_t count) const {
        if (count > ascend_sim::MAX_WORKSPACES) {
            return nullptr;
        }
        node_->workspace_count = count;
        return node_->workspaces;
    }

#define ASCEND_SIM_SETTING(Name, field) \
    ge::graphStatus Set##Name(decltype(ascend_sim::Node::field) value) { \
        node_->field = value; \
        return ge::GRAPH_SUCCESS; \
    } \
    auto Get##Name() const { return node_->field; }

    ASCEND_SIM_SETTING(TilingKey, key)
    ASCEND_SIM_SETTING(BlockDim, blocks)
    ASCEND_SIM_SETTING(SimdNumBlocks, blocks)
    ASCEND_SIM_SETTING(ScheduleMode, schedule_mode)
    ASCEND_SIM_SETTING(LocalMemorySize, local_memory_bytes)
    ASCEND_SIM_SETTING(DynUBufSize, local_memory_bytes)
    ASCEND_SIM_SETTING(NeedAtomic, needs_clearing)
};

}  // namespace gert
