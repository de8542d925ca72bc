// Call stacks and messages, kept once each for the life of the process.

#include <stdlib.h>
#include <string.h>

#include "block.h"

namespace ascend_sim {
namespace {

constexpr size_t MAX_DEPTH = 32;
constexpr size_t BUCKETS = 1 << 14;

struct Kept {
    Kept* next;
    uint64_t hash;
    uintptr_t words[1];
};

Kept* buckets[BUCKETS];

uint64_t mixed(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

// Two threads may each add the same data. Both copies are valid.
const void* keep(uint64_t hash, const void* data, size_t size) {
    Kept** bucket = &buckets[hash % BUCKETS];
    for (Kept* kept = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); kept != nullptr;
         kept = kept->next) {
        if (kept->hash == hash) {
            return kept->words;
        }
    }
    auto* added = static_cast<Kept*>(malloc(sizeof(Kept) + size));
    added->hash = hash;
    added->next = nullptr;
    memcpy(added->words, data, size);
    while (!__atomic_compare_exchange_n(bucket, &added->next, added, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return added->words;
}

}  // namespace

int64_t site_of(uintptr_t counter, const void* frame, uintptr_t stack_top) {
    uintptr_t stack[MAX_DEPTH + 1];
    size_t depth = 1;
    stack[1] = counter;
    uint64_t hash = mixed(0, counter);
    const auto* link = static_cast<const uintptr_t*>(frame);
    while (depth < MAX_DEPTH && reinterpret_cast<uintptr_t>(link + 2) <= stack_top) {
        stack[++depth] = link[1];
        hash = mixed(hash, link[1]);
        // A kernel may have overwritten its own frames.
        if (link[0] <= reinterpret_cast<uintptr_t>(link) || link[0] >= stack_top) {
            break;
        }
        link = reinterpret_cast<const uintptr_t*>(link[0]);
    }
    stack[0] = depth;
    return reinterpret_cast<int64_t>(keep(hash, stack, (depth + 1) * sizeof(uintptr_t)));
}

const char* kept_text(const char* text) {
    uint64_t hash = 1;
    for (const char* next = text; *next != 0; ++next) {
        hash = mixed(hash, static_cast<unsigned char>(*next));
    }
    return static_cast<const char*>(keep(hash, text, strlen(text) + 1));
}

}  // namespace ascend_sim
