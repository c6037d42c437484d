/* Preloaded where ranks outnumber cores. MPICH over UCX waits by spinning, so each step of a
 * collective would otherwise last a whole time slice of the scheduler. */
#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>

/* Not every poll: one wait may need a few, and coll's own waits yield between them already. */
enum { IDLE_POLLS_PER_YIELD = 4 };

typedef unsigned poll_function(void *worker);
poll_function ucp_worker_progress;

static poll_function *real_poll(void)
{
    static void *_Atomic address;
    if (!address)
        address = dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_worker_progress");
    return __extension__(poll_function *) address;
}

unsigned ucp_worker_progress(void *worker)
{
    static _Thread_local unsigned idle_polls;
    const unsigned completed = real_poll()(worker);
    if (completed > 0)
        idle_polls = 0;
    else if (++idle_polls % IDLE_POLLS_PER_YIELD == 0)
        sched_yield();
    return completed;
}
