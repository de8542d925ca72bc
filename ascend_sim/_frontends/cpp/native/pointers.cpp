// Loads and stores through raw pointers.
//
// A kernel's pointers lead into windows: spare address space that stands for a tensor or the UB.
// The compiler calls a hook before each access, which makes it an instruction of the scalar unit
// and copies the value into or out of the window. So no stray access reaches the user's memory.

#include <link.h>
#include <string.h>

#include "block.h"

namespace ascend_sim {
namespace {

bool is_global(const Block& block, uintptr_t address) {
    const Launch& launch = *block.launch;
    return (address - launch.windows) >> launch.window_shift <
           static_cast<uintptr_t>(launch.window_count);
}

bool is_windowed(const Block& block, uintptr_t address) {
    return is_global(block, address) || address - block.ub_window < UB_WINDOW_BYTES;
}

// Calls `move(view, address, size)` for each piece of an access that one instruction can take.
template <typename Move>
void in_pieces(const Block& block, uintptr_t address, size_t size, Move move) {
    constexpr int64_t dtypes[] = {tags::UINT8, tags::UINT16, tags::UINT32, tags::UINT64};
    while (size != 0) {
        const int power = size >= 8 ? 3 : size >= 4 ? 2 : size >= 2 ? 1 : 0;
        const isa::DataType dtype{dtypes[power]};
        isa::LocalTensor view{};
        if (!is_global(block, address)) {
            view = isa::ub_at(static_cast<int64_t>(address - block.ub_window), dtype);
        } else if (const Place place = global_place(reinterpret_cast<void*>(address));
                   place.tensor >= 0) {
            view = {isa::pointer_into(place.tensor, place.offset, dtype)};
        }
        move(view, reinterpret_cast<void*>(address), size_t{1} << power);
        address += size_t{1} << power;
        size -= size_t{1} << power;
    }
}

// Calls `move(place, window, size)` for each piece of a thread's access.
template <typename Move>
void in_thread_pieces(const Block& block, uintptr_t address, size_t size, bool is_aligned,
                      Move move) {
    while (size != 0) {
        size_t piece = size >= 8 ? 8 : size >= 4 ? 4 : size >= 2 ? 2 : 1;
        while (!is_aligned && address % piece != 0) {
            piece /= 2;
        }
        move(place_for_threads(block, address), reinterpret_cast<void*>(address), piece);
        address += piece;
        size -= piece;
    }
}

// These two mostly spare a call of the C library for each element.
int64_t bits_in(const void* window, size_t size) {
    return size == 4   ? *static_cast<const uint32_t*>(window)
           : size == 8 ? *static_cast<const int64_t*>(window)
           : size == 2 ? *static_cast<const uint16_t*>(window)
                       : *static_cast<const uint8_t*>(window);
}

void show_bits(void* window, int64_t bits, size_t size) {
    if (size == 4) {
        *static_cast<uint32_t*>(window) = static_cast<uint32_t>(bits);
    } else {
        memcpy(window, &bits, size);
    }
}

// The hook of one load or store. A copy of a struct or an array needs no alignment.
struct Hook {
    const void* caller;
    bool is_aligned;
};

int64_t site_of_access(Block& block, Hook hook) {
    if (!block.is_in_threads) {
        return site_of(0, __builtin_frame_address(0), block.stack_top);
    }
    const auto counter = reinterpret_cast<uintptr_t>(hook.caller);
    RecentSite& recent = block.recent_sites[counter / 8 % RECENT_SITES];
    if (recent.counter != counter) {
        recent = {counter, site_of(0, __builtin_frame_address(0), block.stack_top)};
    }
    return recent.site;
}

__attribute__((noinline)) void load(Block& block, uintptr_t address, size_t size, Hook hook) {
    // In a copy of a struct, the store's hook comes first and the store itself last.
    if (address < block.store.address + block.store.size && block.store.address < address + size) {
        commit_store(block);
    }
    *block.site = site_of_access(block, hook);
    block.keeps_site = true;
    if (block.is_in_threads) {
        in_thread_pieces(block, address, size, hook.is_aligned,
                         [](Place place, void* window, size_t bytes) {
                             show_bits(window,
                                       isa::simt::load_through_pointer(place.tensor, place.offset,
                                                                       static_cast<int64_t>(bytes)),
                                       bytes);
                         });
    } else {
        in_pieces(block, address, size,
                  [](const isa::LocalTensor& view, void* window, size_t bytes) {
                      const int64_t bits = view.get_value(0).whole;
                      if (memcmp(window, &bits, bytes) != 0) {
                          memcpy(window, &bits, bytes);
                      }
                  });
    }
    block.keeps_site = false;
}

struct Search {
    uintptr_t code;
    uintptr_t address;
    Range found;
    bool is_constant;
};

// Looks for the address among the variables of the library that holds the kernel's code.
int search_library(dl_phdr_info* library, size_t /*size*/, void* data) {
    Search& search = *static_cast<Search*>(data);
    bool has_code = false;
    Range found{};
    for (int index = 0; index < library->dlpi_phnum; ++index) {
        const auto& segment = library->dlpi_phdr[index];
        const uintptr_t start = segment.p_type == PT_TLS
                                    ? reinterpret_cast<uintptr_t>(library->dlpi_tls_data)
                                    : library->dlpi_addr + segment.p_vaddr;
        const Range range{start, start + segment.p_memsz};
        if (segment.p_type == PT_LOAD || segment.p_type == PT_TLS) {
            has_code = has_code || range.holds(search.code, 1);
            if (range.holds(search.address, 1)) {
                found = range;
                search.is_constant = segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0;
            }
        }
    }
    search.found = has_code ? found : Range{};
    return has_code ? 1 : 0;
}

__attribute__((noinline)) void store(Block& block, uintptr_t address, size_t size, Hook hook) {
    if (is_windowed(block, address)) {
        commit_store(block);
        block.store = {address, size, site_of_access(block, hook), hook.is_aligned};
        return;
    }
    Search search{reinterpret_cast<uintptr_t>(block.launch->run), address, {}, false};
    dl_iterate_phdr(search_library, &search);
    block.own_data = search.found;
    if (!search.found.holds(address, size)) {
        crash("the kernel writes through a null or wild pointer");
    }
}

}  // namespace

ASCEND_SIM_PLUMBING void before_load(const void* pointer, size_t size, bool is_aligned = false) {
    Block* block = running;
    if (block == nullptr) {
        return;
    }
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    if (is_windowed(*block, address)) {
        load(*block, address, size, {__builtin_return_address(0), is_aligned});
    } else if (address - reinterpret_cast<uintptr_t>(&threadIdx) < sizeof(dim3) &&
               !block->is_in_threads) {
        crash("this reads threadIdx outside any thread; launch the kernel with_threads");
    }
}

ASCEND_SIM_PLUMBING void before_store(const void* pointer, size_t size, bool is_aligned = false) {
    Block* block = running;
    if (block == nullptr || size == 0) {
        return;
    }
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const auto state = reinterpret_cast<uintptr_t>(block);
    const Range stack{reinterpret_cast<uintptr_t>(__builtin_frame_address(0)), block->stack_top};
    const Range lent{state + offsetof(Block, registers), state + offsetof(Block, exit)};
    if (!(stack.holds(address, size) || block->own_data.holds(address, size) ||
          lent.holds(address, size))) {
        store(*block, address, size, {__builtin_return_address(0), is_aligned});
    }
}

void commit_store(Block& block) {
    const PendingStore pending = block.store;
    if (pending.size == 0) {
        return;
    }
    block.store.size = 0;
    *block.site = pending.site;
    block.keeps_site = true;
    if (block.is_in_threads) {
        in_thread_pieces(block, pending.address, pending.size, pending.is_aligned,
                         [](Place place, void* window, size_t bytes) {
                             isa::simt::store_through_pointer(place.tensor, place.offset,
                                                              static_cast<int64_t>(bytes),
                                                              bits_in(window, bytes));
                         });
    } else {
        in_pieces(block, pending.address, pending.size,
                  [](const isa::LocalTensor& view, void* window, size_t bytes) {
                      view.set_value(0, bits_in(window, bytes));
                  });
    }
    block.keeps_site = false;
}

Place global_place(const volatile void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    if (running == nullptr || !is_global(*running, address)) {
        return {-1, 0};
    }
    const Launch& launch = *running->launch;
    const int64_t tensor =
        launch.tensor_of_window[(address - launch.windows) >> launch.window_shift];
    return {tensor,
            tensor < 0 ? 0 : static_cast<int64_t>(address - launch.pointer_of_tensor[tensor])};
}

bool is_in_ub(const volatile void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer) - running->ub_window < UB_WINDOW_BYTES;
}

Place place_for_threads(const Block& block, uintptr_t address) {
    const auto* pointer = reinterpret_cast<const void*>(address);
    return is_in_ub(pointer) ? Place{layout::IN_UB, static_cast<int64_t>(address - block.ub_window)}
                             : global_place(pointer);
}

Range constants_around(uintptr_t address) {
    if (running == nullptr || address == 0) {
        return {};
    }
    Search search{reinterpret_cast<uintptr_t>(running->launch->run), address, {}, false};
    dl_iterate_phdr(search_library, &search);
    return search.is_constant ? search.found : Range{};
}

void* global_pointer(Place place) {
    if (place.tensor < 0) {
        return reinterpret_cast<void*>(place.offset);
    }
    return reinterpret_cast<void*>(running->launch->pointer_of_tensor[place.tensor] + place.offset);
}

void* ub_pointer(int64_t address) {
    return reinterpret_cast<void*>(running->ub_window + static_cast<uint32_t>(address));
}

// These are the hooks of ThreadSanitizer, which both GCC and Clang emit. Its runtime is not used.
#define ASCEND_SIM_HOOKS(name, size) \
    void __tsan_##name##read##size(const void* pointer) { before_load(pointer, size, true); } \
    void __tsan_##name##write##size(const void* pointer) { before_store(pointer, size, true); }
#define ASCEND_SIM_HOOKS_OF_EACH_SIZE(name) \
    ASCEND_SIM_HOOKS(name, 1) \
    ASCEND_SIM_HOOKS(name, 2) \
    ASCEND_SIM_HOOKS(name, 4) \
    ASCEND_SIM_HOOKS(name, 8) \
    ASCEND_SIM_HOOKS(name, 16)

#pragma GCC visibility push(default)
extern "C" {

ASCEND_SIM_HOOKS_OF_EACH_SIZE()
ASCEND_SIM_HOOKS_OF_EACH_SIZE(unaligned_)

void __tsan_read_range(const void* pointer, size_t size) { before_load(pointer, size); }
void __tsan_write_range(const void* pointer, size_t size) { before_store(pointer, size); }
void __tsan_vptr_read(const void* pointer) { before_load(pointer, sizeof(void*)); }
void __tsan_vptr_update(const void* pointer, void* /*table*/) {
    before_store(pointer, sizeof(void*));
}
void __tsan_init() {}

void* __tsan_memmove(void* target, const void* source, size_t size) {
    before_load(source, size);
    before_store(target, size);
    return memmove(target, source, size);
}

void* __tsan_memset(void* target, int value, size_t size) {
    before_store(target, size);
    return memset(target, value, size);
}

#define ASCEND_SIM_SAME_AS(name) __attribute__((alias(#name)))
void* __tsan_memcpy(void*, const void*, size_t) ASCEND_SIM_SAME_AS(__tsan_memmove);
void* __wrap_memcpy(void*, const void*, size_t) ASCEND_SIM_SAME_AS(__tsan_memmove);
void* __wrap_memmove(void*, const void*, size_t) ASCEND_SIM_SAME_AS(__tsan_memmove);
void* __wrap_memset(void*, int, size_t) ASCEND_SIM_SAME_AS(__tsan_memset);
}
#pragma GCC visibility pop

}  // namespace ascend_sim
