/* The two threads that drive tasks while the program does not. The helper sleeps until a peer is
 * kept waiting, and calls no MPI. The proxy is the program's choice, and drives all tasks at once.
 */
#include "net/threads.h"

#include "base/cpu.h"
#include "base/thread.h"
#include "net/progress.h"
#include <time.h>

/* It shares a core with the program, so it leaves off once it gets nowhere, and is ever slower to
 * listen again while that goes on. */
static void *run_helper(void *bell)
{
    enum { IDLE_POLLS = 128, SHORTEST_REST = 50000, LONGEST_REST = 2000000 };
    for (int64_t rest = 0;;) {
        doorbell_sleep(bell);
        rest = min64(2 * rest + SHORTEST_REST, LONGEST_REST);
        for (int idle = 0; idle < IDLE_POLLS && tasks_are_pending(); idle++, cpu_relax())
            if (progress_help())
                idle = (int)(rest = 0);
        if (rest)
            nanosleep(&(struct timespec){.tv_nsec = rest}, NULL);
    }
    return NULL;
}

struct doorbell *_Atomic helpers_bell;

coll_status helper_create(struct doorbell *bell)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;
    pthread_mutex_lock(&lock);
    if (helpers_bell != bell && thread_spawn(&thread, run_helper, bell)) {
        pthread_detach(thread);
        helpers_bell = bell;
    }
    pthread_mutex_unlock(&lock);
    return helpers_bell == bell
               ? COLL_OK
               : FAIL(COLL_ERR_MEMORY, "the system cannot start the helper thread");
}

static struct {
    pthread_mutex_t lock;
    pthread_t thread;
    int users;
} proxy = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *run_proxy(void *unused)
{
    progress_serve();
    return unused;
}

coll_status proxy_retain(void)
{
    pthread_mutex_lock(&proxy.lock);
    progress_set_served(true);
    const bool has_thread = proxy.users > 0 || thread_spawn(&proxy.thread, run_proxy, NULL);
    proxy.users += has_thread;
    progress_set_served(has_thread);
    pthread_mutex_unlock(&proxy.lock);
    return has_thread ? COLL_OK : FAIL(COLL_ERR_MEMORY, "the system cannot start the proxy thread");
}

void proxy_release(void)
{
    pthread_mutex_lock(&proxy.lock);
    if (--proxy.users == 0) {
        progress_set_served(false);
        pthread_join(proxy.thread, NULL);
    }
    pthread_mutex_unlock(&proxy.lock);
}
