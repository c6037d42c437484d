#include "base/large_stack.h"

#include "base/arith.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

#define STACK_BYTES (2 * MIB)

/* makecontext passes only ints. */
static _Thread_local struct {
    void (*function)(void *);
    void *argument;
    bool is_running;
} pending;

static void enter(void)
{
    pending.function(pending.argument);
    pending.is_running = false;
}

void run_on_large_stack(void (*function)(void *), void *argument)
{
    void *stack = COLL_SIMULATED || pending.is_running
                      ? MAP_FAILED
                      : mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
        function(argument);
        return;
    }
    pending.function = function;
    pending.argument = argument;
    pending.is_running = true;
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, enter, 0);
    /* Not swapcontext, of which AddressSanitizer warns. */
    getcontext(&caller);
    if (pending.is_running)
        setcontext(&callee);
    munmap(stack, STACK_BYTES);
}
