// Call stacks and messages, kept once each for the life of the process.

#include <stdlib.h>
#include <string.h>

#include "block.h"

namespace ascend_sim {
namespace {

constexpr size_t MAX_DEPTH = 32;
constexpr int BUCKET_BITS = 14;

struct Kept {
    Kept* next;
    uint64_t hash;
    uintptr_t words[1];
};

Kept* buckets[1 << BUCKET_BITS];

uint64_t mixed(uint64_t hash, uint64_t word) { return (hash + word) * 0x9E3779B97F4A7C15; }

Kept** bucket_of(uint64_t hash) { return &buckets[hash >> (64 - BUCKET_BITS)]; }

const void* found(uint64_t hash) {
    const Kept* kept = __atomic_load_n(bucket_of(hash), __ATOMIC_ACQUIRE);
    while (kept != nullptr && kept->hash != hash) {
        kept = kept->next;
    }
    return kept != nullptr ? kept->words : nullptr;
}

// Two threads may each add the same data. Both copies are valid.
const void* keep(uint64_t hash, const void* data, size_t size) {
    Kept** bucket = bucket_of(hash);
    auto* added = static_cast<Kept*>(malloc(sizeof(Kept) + size));
    added->hash = hash;
    added->next = nullptr;
    memcpy(added->words, data, size);
    while (!__atomic_compare_exchange_n(bucket, &added->next, added, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return added->words;
}

// Visits the return addresses, innermost first.
template <typename Visit>
void walk(const void* frame, uintptr_t stack_top, Visit visit) {
    auto link = reinterpret_cast<uintptr_t>(frame);
    for (size_t depth = 1; depth < MAX_DEPTH && link + 2 * sizeof(link) <= stack_top; ++depth) {
        const auto* words = reinterpret_cast<const uintptr_t*>(link);
        visit(words[1]);
        // A kernel may have overwritten its own frames.
        if (words[0] <= link || words[0] >= stack_top) {
            break;
        }
        link = words[0];
    }
}

__attribute__((noinline)) const void* keep_stack(uint64_t hash, uintptr_t counter,
                                                 const void* frame, uintptr_t stack_top) {
    uintptr_t stack[MAX_DEPTH + 1] = {1, counter};
    walk(frame, stack_top, [&](uintptr_t address) { stack[++stack[0]] = address; });
    return keep(hash, stack, (stack[0] + 1) * sizeof(uintptr_t));
}

}  // namespace

int64_t site_of(uintptr_t counter, const void* frame, uintptr_t stack_top) {
    uint64_t hash = mixed(0, counter);
    walk(frame, stack_top, [&](uintptr_t address) { hash = mixed(hash, address); });
    const void* kept = found(hash);
    return reinterpret_cast<int64_t>(kept != nullptr ? kept
                                                     : keep_stack(hash, counter, frame, stack_top));
}

const char* kept_text(const char* text) {
    uint64_t hash = 1;
    for (const char* next = text; *next != 0; ++next) {
        hash = mixed(hash, static_cast<unsigned char>(*next));
    }
    const void* kept = found(hash);
    return static_cast<const char*>(kept != nullptr ? kept : keep(hash, text, strlen(text) + 1));
}

}  // namespace ascend_sim
