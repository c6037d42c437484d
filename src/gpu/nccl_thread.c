#include "gpu/nccl_thread.h"

#include "base/error.h"
#include "base/thread.h"
#include "gpu/memory.h"

#include <semaphore.h>

static struct {
    pthread_mutex_t lock; /* over a whole call */
    bool is_running;
    sem_t has_work, is_done;
    void *context, *argument;
    coll_status (*function)(void *);
    coll_status status;
    struct kept_error error;
} worker = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *serve(void *unused)
{
    for (;; sem_post(&worker.is_done)) {
        await(&worker.has_work);
        if ((worker.status = gpu_driver()->enter(worker.context)) == COLL_OK) {
            worker.status = worker.function(worker.argument);
            gpu_driver()->leave();
        }
        if (worker.status != COLL_OK)
            error_keep(&worker.error);
    }
    return unused;
}

coll_status on_nccl_thread(void *context, coll_status (*function)(void *), void *argument)
{
    pthread_mutex_lock(&worker.lock);
    if (!worker.is_running)
        worker.is_running = sem_init(&worker.has_work, 0, 0) == 0 &&
                            sem_init(&worker.is_done, 0, 0) == 0 && thread_detach(serve, NULL);
    worker.context = context;
    worker.function = function;
    worker.argument = argument;
    if (worker.is_running) {
        sem_post(&worker.has_work);
        await(&worker.is_done);
        if (worker.status != COLL_OK)
            error_restore(&worker.error);
    }
    const coll_status status =
        worker.is_running ? worker.status : FAIL(COLL_ERR_GPU, "cannot start a thread for NCCL");
    pthread_mutex_unlock(&worker.lock);
    return status;
}
