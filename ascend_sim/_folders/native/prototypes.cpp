// Keeps what host code registers, and describes it.

#include <list>

#include "ascend_sim/host/tiling_layout.h"
#include "server.h"

const std::vector<int64_t> ge::UNKNOWN_SHAPE{UNKNOWN_DIM};
const std::vector<int64_t> ge::UNKNOWN_RANK{UNKNOWN_DIM_NUM};

namespace ascend_sim {

struct Description {
    Members values;
    std::map<std::string, std::list<Description>> lists;
};

namespace {

struct Registered {
    std::map<std::string, Functions> functions;
    std::map<std::string, ops::OpDef (*)()> prototypes;
    std::map<std::string, std::map<std::string, ops::OpAICoreConfig (*)()>> configs;
    std::map<std::string, optiling::TilingDef* (*)()> tiling_classes;
};

Registered& registered() {
    static Registered all;
    return all;
}

std::string described(const Description& description) {
    Members members = description.values;
    for (const auto& [key, parts] : description.lists) {
        std::vector<std::string> items;
        for (const Description& part : parts) {
            items.push_back(described(part));
        }
        members[key] = json_list(items);
    }
    return json_object(members);
}

std::string described(const std::string& name, ops::OpDef prototype) {
    for (const auto& [unit, make] : registered().configs[name]) {
        prototype.AICore().AddConfig(unit.c_str(), make());
    }
    const Functions& functions = functions_of(name.c_str());
    Members& members = prototype.description->values;
    members["value_inputs"] = json(functions.value_inputs);
    members["infers_shapes"] = json(functions.infer_shape != nullptr);
    members["infers_types"] = json(functions.infer_data_type != nullptr);
    members["tiles"] = json(functions.tiling != nullptr);
    return described(*prototype.description);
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

Description& new_description(const char* name) {
    return *new Description{{{"name", json(name)}}, {}};
}

Description& copy_of(const Description& description) { return *new Description(description); }

Description& part_named(Description& whole, const char* list, const char* name) {
    for (Description& part : whole.lists[list]) {
        if (part.values["name"] == json(name)) {
            return part;
        }
    }
    return whole.lists[list].emplace_back(new_description(name));
}

void set_part(Description& whole, const char* list, const char* name, const Description& part) {
    (part_named(whole, list, name) = part).values["name"] = json(name);
}

template <typename T>
void set_value(Description& description, const char* key, T value) {
    if constexpr (std::is_pointer_v<T> && !std::is_same_v<T, const char*>) {
        description.values[key] = json(*value);
    } else {
        description.values[key] = json(value);
    }
}

#define ASCEND_SIM_TAKES(...) template void set_value(Description&, const char*, __VA_ARGS__)
ASCEND_SIM_TAKES(bool);
ASCEND_SIM_TAKES(int64_t);
ASCEND_SIM_TAKES(uint64_t);
ASCEND_SIM_TAKES(double);
ASCEND_SIM_TAKES(const char*);
ASCEND_SIM_TAKES(const bool*);
ASCEND_SIM_TAKES(const int64_t*);
ASCEND_SIM_TAKES(const float*);
ASCEND_SIM_TAKES(const char* const*);
ASCEND_SIM_TAKES(const std::vector<bool>*);
ASCEND_SIM_TAKES(const std::vector<int64_t>*);
ASCEND_SIM_TAKES(const std::vector<float>*);
ASCEND_SIM_TAKES(const std::vector<std::vector<int64_t>>*);
ASCEND_SIM_TAKES(const std::vector<ge::DataType>*);
ASCEND_SIM_TAKES(const std::vector<ge::Format>*);

Functions& functions_of(const char* op) { return registered().functions[op]; }

bool register_prototype(const char* op, ops::OpDef (*make)()) {
    return registered().prototypes.emplace(op, make).second;
}

bool register_config(const char* op, const char* unit, ops::OpAICoreConfig (*make)()) {
    return registered().configs[op].emplace(unit, make).second;
}

bool register_tiling_class(const char* key, optiling::TilingDef* (*make)()) {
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
