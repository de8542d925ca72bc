// How a kernel gets its tiling key and its tiling data.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace ascend_sim {

template <typename T>
void fetch(T& target, const volatile void* source) {
    isa::fetch_struct(reinterpret_cast<int64_t>(&target), address_of(source, {tags::UINT8}),
                      sizeof(T));
}

}  // namespace ascend_sim

// A whole program sets the key as it runs. Otherwise the key is a constant. The mark is 0 to the
// preprocessor, and lets the loader list the keys and share one build among them.
#ifdef TILING_KEY_VAR
#define TILING_KEY_IS(key) ((TILING_KEY_VAR + __ascend_sim_key__) == (key))
#else
#define TILING_KEY_IS(key) (ascend_sim::registers().tiling_key == (key))
#endif
#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

// The loader reads these marks, and puts the registered struct in place of the placeholder.
#define REGISTER_TILING_DEFAULT(...) __ascend_sim_registered__("true", __VA_ARGS__)
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) \
    __ascend_sim_registered__(condition, __VA_ARGS__)
#define REGISTER_NONE_TILING static_assert(true)
#define GET_TILING_DATA(name, source) \
    GET_TILING_DATA_WITH_STRUCT(__ascend_sim_tiling__, name, source)

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, source) \
    Struct name{}; \
    ascend_sim::fetch(name, source);

#define GET_TILING_DATA_MEMBER(Struct, member, name, source) \
    decltype(Struct::member) name{}; \
    ascend_sim::fetch(name, reinterpret_cast<const uint8_t*>(source) + offsetof(Struct, member));

#define __tiling_data_ptr__
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, source) \
    auto* name = reinterpret_cast<Struct*>(source);

#define COPY_TILING_WITH_STRUCT(Struct, source, name) \
    Struct name##_copy{}; \
    ascend_sim::fetch(name##_copy, source); \
    const Struct* name = &name##_copy;

#define COPY_TILING_WITH_ARRAY(Element, count, source, name) \
    Element name##_copy[count]{}; \
    ascend_sim::fetch(name##_copy, source); \
    const Element(*name)[count] = &name##_copy;

// Whichever type a kernel declares, its blocks run on vector cores.
#define KERNEL_TASK_TYPE_DEFAULT(type) \
    static_assert((type) != KERNEL_TYPE_AIC_ONLY, "ascend-sim does not have the cube unit");
#define KERNEL_TASK_TYPE(key, type) KERNEL_TASK_TYPE_DEFAULT(type)
