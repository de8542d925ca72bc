// Turns the signal that a kernel's mistake raises into the end of its block.

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "block.h"

namespace ascend_sim {
namespace {

constexpr int FATAL_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
constexpr size_t SIGNAL_STACK_BYTES = 256 << 10;
constexpr size_t EQUIPMENT_BYTES = SIGNAL_STACK_BYTES + 2 * UB_WINDOW_BYTES;
constexpr uintptr_t NULL_PAGE_BYTES = 1 << 20;

struct sigaction earlier_handlers[NSIG];
pthread_key_t equipment_key;

struct Interrupted {
    uintptr_t counter;
    uintptr_t frame;
    uintptr_t stack;
};

Interrupted interrupted_at(const mcontext_t& machine) {
#if defined(__x86_64__)
    const auto* words = reinterpret_cast<const uintptr_t*>(machine.gregs);
    return {words[REG_RIP], words[REG_RBP], words[REG_RSP]};
#else
    return {machine.pc, machine.regs[29], machine.sp};
#endif
}

const char* reason_for(int signal, uintptr_t address, uintptr_t stack_used) {
    if (signal == SIGFPE) {
        return "the kernel divides an integer by zero";
    }
    if (signal == SIGILL || signal == SIGTRAP) {
        return "the kernel reaches a trap, or code that its compiler took for unreachable";
    }
    if (stack_used > STACK_LIMIT_BYTES) {
        return "the kernel overflows its stack";
    }
    return address < NULL_PAGE_BYTES ? "the kernel follows a null or wild pointer"
                                     : "the kernel follows a wild pointer";
}

void on_signal(int signal, siginfo_t* info, void* context) {
    Block* block = running;
    if (block == nullptr || block->is_in_engine) {
        // The fault is not a kernel's. It recurs under the earlier handler, which may call this.
        sigaction(signal, &earlier_handlers[signal], nullptr);
        earlier_handlers[signal] = {};
        if (info->si_code <= 0) {
            raise(signal);
        }
        return;
    }
    const Interrupted at = interrupted_at(static_cast<ucontext_t*>(context)->uc_mcontext);
    if (at.frame >= at.stack && at.frame < block->stack_top) {
        // The other addresses of a site are each past their instruction.
        *block->site = site_of(at.counter + 1, reinterpret_cast<void*>(at.frame), block->stack_top);
    }
    const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
    block->fatal_signal = reason_for(signal, address, block->stack_top - at.stack);
    siglongjmp(block->exit, 1);
}

void release_equipment(void* equipment) {
    stack_t none{};
    none.ss_flags = SS_DISABLE;
    sigaltstack(&none, nullptr);
    munmap(equipment, EQUIPMENT_BYTES);
}

__attribute__((constructor)) void make_equipment_key() {
    pthread_key_create(&equipment_key, release_equipment);
}

}  // namespace

uintptr_t equip_thread() {
    void* equipment = pthread_getspecific(equipment_key);
    if (equipment == nullptr) {
        equipment = mmap(nullptr, EQUIPMENT_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        pthread_setspecific(equipment_key, equipment);
        stack_t stack{};
        stack.ss_sp = equipment;
        stack.ss_size = SIGNAL_STACK_BYTES;
        sigaltstack(&stack, nullptr);
    }
    const uintptr_t free = reinterpret_cast<uintptr_t>(equipment) + SIGNAL_STACK_BYTES;
    return (free + UB_WINDOW_BYTES - 1) & -UB_WINDOW_BYTES;
}

// Called for every launch, as other code, such as Python's faulthandler, may have taken over.
extern "C" ASCEND_SIM_EXPORT void ascend_sim_catch_signals() {
    struct sigaction handler{};
    handler.sa_sigaction = on_signal;
    handler.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : FATAL_SIGNALS) {
        struct sigaction earlier{};
        sigaction(signal, &handler, &earlier);
        if (earlier.sa_sigaction != on_signal) {
            earlier_handlers[signal] = earlier;
        }
    }
}

}  // namespace ascend_sim
