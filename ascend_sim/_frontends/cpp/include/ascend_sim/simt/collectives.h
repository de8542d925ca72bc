// What threads do together: atomic updates, and the exchanges within a warp.
#pragma once

#include "ascend_sim/simt/threads.h"
#include "ascend_sim/simt/vectors.h"

ASCEND_SIM_BEGIN_UNHOOKED

namespace ascend_sim {

template <typename T>
using Plain = typename Identity<std::remove_cv_t<T>>::type;

template <typename T>
int64_t word_of(T value) {
    static_assert(sizeof(T) <= sizeof(int64_t), "this call takes at most 8 bytes");
    int64_t bits = 0;
    *reinterpret_cast<T*>(&bits) = value;
    return bits;
}

template <typename T>
T from_word(int64_t bits) {
    return *reinterpret_cast<const T*>(&bits);
}

template <typename T>
Plain<T> update(Update kind, T* address, Plain<T> value, Plain<T> expected = {}) {
    return from_word<Plain<T>>(
        update_atomically(kind, address, dtype_of<T>.tag, word_of(value), word_of(expected)));
}

template <typename T>
Two<T> update(Update kind, Two<T>* address, Two<T> value, Two<T> expected = {}) {
    if (kind == Update::EXCH || kind == Update::CAS) {
        auto* word = reinterpret_cast<uint32_t*>(address);
        return from_word<Two<T>>(update(kind, word, word_of(value), word_of(expected)));
    }
    return {update(kind, &address->x, value.x), update(kind, &address->y, value.y)};
}

template <typename T>
T exchange(Exchange kind, T value, int64_t distance, int64_t width, int64_t line) {
    return from_word<T>(
        exchange_in_warp(kind, word_of(value), dtype_of<T>.tag, distance, width, line));
}

}  // namespace ascend_sim

// Each call has a name of its own, and one in the namespace Simt.
#define ASCEND_SIM_ATOMIC(name, kind) \
    template <typename T> \
    ascend_sim::Plain<T> name(T* address, ascend_sim::Plain<T> value) { \
        return ascend_sim::update(ascend_sim::Update::kind, address, value); \
    }
#define ASCEND_SIM_COMPARE_AND_SWAP(name) \
    template <typename T> \
    ascend_sim::Plain<T> name(T* address, ascend_sim::Plain<T> compare, \
                              ascend_sim::Plain<T> value) { \
        return ascend_sim::update(ascend_sim::Update::CAS, address, value, compare); \
    }
#define ASCEND_SIM_SHUFFLE(name, kind) \
    template <typename T> \
    T name(T value, int32_t lane, int32_t width = warpSize, int64_t line = __builtin_LINE()) { \
        return ascend_sim::exchange(ascend_sim::Exchange::kind, value, lane, width, line); \
    }
#define ASCEND_SIM_WARP_REDUCTION(name, kind) \
    template <typename T> \
    T name(T value, int64_t line = __builtin_LINE()) { \
        return ascend_sim::exchange(ascend_sim::Exchange::kind, value, 0, warpSize, line); \
    }
#define ASCEND_SIM_VOTES(ballot, activemask, any, all) \
    inline uint32_t ballot(int32_t predicate, int64_t line = __builtin_LINE()) { \
        return ascend_sim::exchange(ascend_sim::Exchange::BALLOT, predicate, 0, warpSize, line); \
    } \
    inline uint32_t activemask(int64_t line = __builtin_LINE()) { return ballot(1, line); } \
    inline int32_t any(int32_t predicate, int64_t line = __builtin_LINE()) { \
        return ballot(predicate, line) != 0; \
    } \
    inline int32_t all(int32_t predicate, int64_t line = __builtin_LINE()) { \
        return ballot(predicate == 0, line) == 0; \
    }
// The scalar unit has the atomic updates too.
#define ASCEND_SIM_EVERYWHERE(Define, name, Name, ...) \
    Define(asc_##name, ##__VA_ARGS__) namespace AscendC { \
        Define(Name, ##__VA_ARGS__) namespace Simt { using AscendC::Name; } \
    }
#define ASCEND_SIM_BOTH(Define, name, Name, ...) \
    Define(asc_##name, ##__VA_ARGS__) namespace AscendC::Simt { Define(Name, ##__VA_ARGS__) }

ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_add, AtomicAdd, ADD)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_sub, AtomicSub, SUB)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_max, AtomicMax, MAX)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_min, AtomicMin, MIN)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_exch, AtomicExch, EXCH)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_and, AtomicAnd, AND)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_or, AtomicOr, OR)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_xor, AtomicXor, XOR)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_inc, AtomicInc, INC)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_ATOMIC, atomic_dec, AtomicDec, DEC)
ASCEND_SIM_EVERYWHERE(ASCEND_SIM_COMPARE_AND_SWAP, atomic_cas, AtomicCas)
ASCEND_SIM_BOTH(ASCEND_SIM_SHUFFLE, shfl, WarpShflSync, SHFL)
ASCEND_SIM_BOTH(ASCEND_SIM_SHUFFLE, shfl_up, WarpShflUpSync, SHFL_UP)
ASCEND_SIM_BOTH(ASCEND_SIM_SHUFFLE, shfl_down, WarpShflDownSync, SHFL_DOWN)
ASCEND_SIM_BOTH(ASCEND_SIM_SHUFFLE, shfl_xor, WarpShflXorSync, SHFL_XOR)
ASCEND_SIM_BOTH(ASCEND_SIM_WARP_REDUCTION, reduce_add, WarpReduceAddSync, REDUCE_ADD)
ASCEND_SIM_BOTH(ASCEND_SIM_WARP_REDUCTION, reduce_max, WarpReduceMaxSync, REDUCE_MAX)
ASCEND_SIM_BOTH(ASCEND_SIM_WARP_REDUCTION, reduce_min, WarpReduceMinSync, REDUCE_MIN)
ASCEND_SIM_VOTES(asc_ballot, asc_activemask, asc_any, asc_all)

namespace AscendC::Simt {
ASCEND_SIM_VOTES(WarpBallotSync, ActiveMask, WarpAnySync, WarpAllSync)
}

ASCEND_SIM_END_UNHOOKED
