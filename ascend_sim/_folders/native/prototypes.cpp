// Keeps what host code registers, and describes it.

#include "server.h"

namespace ascend_sim {
namespace {

struct Registered {
    std::map<std::string, Functions> functions;
    std::map<std::string, ops::OpDef (*)()> prototypes;
    std::map<std::string, std::map<std::string, ops::OpAICoreConfig (*)()>> configs;
    std::map<std::string, std::shared_ptr<optiling::TilingDef> (*)()> tiling_classes;
};

Registered& registered() {
    static Registered all;
    return all;
}

template <typename Part>
std::string described(const std::deque<Part>& parts) {
    std::vector<std::string> items;
    for (const Part& part : parts) {
        items.push_back(json_object(part.said));
    }
    return json_list(items);
}

std::string described(const ops::OpAICoreConfig& config) {
    Members members = config.said;
    members["inputs"] = described(config.inputs);
    members["outputs"] = described(config.outputs);
    return json_object(members);
}

std::string described(const std::string& name, ops::OpDef prototype) {
    for (const auto& [unit, make] : registered().configs[name]) {
        prototype.AICore().AddConfig(unit.c_str(), make());
    }
    Members configs;
    for (const auto& [unit, config] : prototype.core.configs) {
        configs[unit] = described(config);
    }
    Functions& functions = functions_of(name);
    register_once(functions.tiling, prototype.core.tiling);
    Members members = prototype.core.said;
    members["common"] = described(prototype.common);
    members["attrs"] = described(prototype.attrs);
    members["configs"] = json_object(configs);
    members["value_inputs"] = json(functions.value_inputs);
    members["infers_shapes"] = json(functions.infer_shape != nullptr);
    members["infers_types"] = json(functions.infer_data_type != nullptr);
    members["tiles"] = json(functions.tiling != nullptr);
    return json_object(members);
}

std::string described(const optiling::TilingDef& definition) {
    std::vector<std::string> fields;
    for (const Field& field : definition.fields) {
        const std::string type =
            field.element != nullptr ? json(field.element) : described(definition.nested(field));
        fields.push_back(json_list({json(field.name), type, json(field.count)}));
    }
    return json_object({{"name", json(definition.class_name)}, {"fields", json_list(fields)}});
}

}  // namespace

Functions& functions_of(const std::string& op) { return registered().functions[op]; }

bool register_prototype(const char* op, ops::OpDef (*make)()) {
    return registered().prototypes.emplace(op, make).second;
}

bool register_config(const char* op, const char* unit, ops::OpAICoreConfig (*make)()) {
    return registered().configs[op].emplace(unit, make).second;
}

bool register_tiling_class(const char* key, std::shared_ptr<optiling::TilingDef> (*make)()) {
    return registered().tiling_classes.emplace(key, make).second;
}

std::string describe() {
    Members prototypes;
    Members classes;
    for (const auto& [name, make] : registered().prototypes) {
        prototypes[name] = described(name, make());
    }
    for (const auto& [key, make] : registered().tiling_classes) {
        classes[key] = described(*make());
    }
    return json_object(
        {{"prototypes", json_object(prototypes)}, {"classes", json_object(classes)}});
}

}  // namespace ascend_sim
