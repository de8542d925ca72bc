// Runs one block of a kernel, passes its calls to the engine, and leaves it when it is stopped.

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "block.h"

extern "C" {
// Python's function that compiles a routine. It returns 0 if that fails.
ASCEND_SIM_EXPORT void* (*ascend_sim_bind)(const char* symbol);
}

namespace ascend_sim {

__thread Block* running;

namespace {

constexpr int32_t BRANCHES_PER_CHARGE = 4096;
constexpr int64_t BRANCHES_PER_TURN = 4;

__thread int32_t branches_left;

[[noreturn]] void leave(Block& block, int32_t status) {
    block.status = status;
    siglongjmp(block.exit, 1);
}

Block& block_in_hand() {
    if (running == nullptr) {
        fputs("ascend-sim: host code makes an Ascend C call, which only a kernel can\n", stderr);
        exit(EXIT_FAILURE);
    }
    return *running;
}

void report_signal(Block& block) {
    const char* reason = block.fatal_signal;
    block.fatal_signal = nullptr;
    block.keeps_site = true;
    block.store.size = 0;
    isa::crash(reason);
}

}  // namespace

Call begin_call(Routine& routine) {
    Block& block = block_in_hand();
    const void* frame = __builtin_frame_address(0);
    if (!block.keeps_site) {
        if (block.store.size != 0) {
            commit_store(block);
        }
        *block.site = site_of(0, frame, block.stack_top);
    }
    // The engine, and the Python that it may call, need the rest of the stack.
    if (block.stack_top - reinterpret_cast<uintptr_t>(frame) > STACK_LIMIT_BYTES) {
        block.fatal_signal = "the kernel overflows its stack";
        leave(block, 0);
    }
    block.is_in_engine = true;
    if (routine.code == nullptr) {
        routine.code = ascend_sim_bind(routine.symbol);
    }
    if (routine.code == nullptr) {
        leave(block, 1);
    }
    return {routine.code, block.failure};
}

void end_call(int32_t status) {
    running->is_in_engine = false;
    if (status > 0) {
        leave(*running, status);
    }
}

Registers& registers() { return block_in_hand().registers; }

void crash(const char* format, ...) {
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    if (running == nullptr) {
        fflush(stdout);
        fprintf(stderr, "ascend-sim: in host code, %s\n", reason);
        abort();
    }
    isa::crash(kept_text(reason));
    leave(*running, 0);
}

// The engine calls this in Numba's convention.
extern "C" ASCEND_SIM_EXPORT int32_t ascend_sim_run_block(void* /*result*/, void** failure,
                                                          const Launch* launch) {
    Block block{};
    block.launch = launch;
    block.failure = failure;
    block.registers = launch->registers;
    block.dynamic_ub_bytes = launch->dynamic_ub_bytes;
    block.ub_window = equip_thread();
    // The kernel's frames are all below this.
    block.stack_top = reinterpret_cast<uintptr_t>(__builtin_alloca(sizeof(uintptr_t)));
    branches_left = BRANCHES_PER_CHARGE;
    running = &block;
    if (sigsetjmp(block.exit, 0) == 0) {
        block.keeps_site = true;
        block.site = reinterpret_cast<int64_t*>(isa::running_core() + layout::SITE_OFFSET);
        block.keeps_site = false;
        if (launch->threads.x != 0) {
            run_threads(launch->threads, launch->run, launch->arguments);
        } else {
            launch->run(launch->arguments);
        }
        commit_store(block);
    } else if (block.fatal_signal != nullptr) {
        report_signal(block);
    }
    running = nullptr;
    return block.status;
}

// The compiler calls this at every branch, so that a loop with no Ascend C call in it ends too.
extern "C" ASCEND_SIM_EXPORT void __sanitizer_cov_trace_pc() {
    if (--branches_left < 0) {
        branches_left = BRANCHES_PER_CHARGE;
        if (running != nullptr) {
            // The branch may lie between a store's hook and the store.
            Block& block = *running;
            *block.site = site_of(0, __builtin_frame_address(0), block.stack_top);
            block.keeps_site = true;
            isa::spend_turns(BRANCHES_PER_CHARGE / BRANCHES_PER_TURN);
            block.keeps_site = false;
        }
    }
}

}  // namespace ascend_sim
