#include "net/progress.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>

atomic_int pending_task_count;

enum { QUEUE_BUCKETS = 4093, SHM_KEY = -1 };

/* Those that wait for no other, oldest first. The rest cost nothing until their turn comes. */
static struct task *tasks, **end_of_tasks = &tasks;
static struct turn *last_turns[QUEUE_BUCKETS];
static pthread_mutex_t tasks_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t proxy_needed = PTHREAD_COND_INITIALIZER;
/* A mutex is not fair, so pollers stand back while a thread is blocked on it. */
static atomic_int blocked_threads;

static void lock_tasks(void)
{
    blocked_threads++;
    pthread_mutex_lock(&tasks_lock);
    blocked_threads--;
}

/* Where the last turn of a queue is, or would be. */
static struct turn **last_turn(const struct endpoint *endpoint, int key)
{
    struct turn **link = &last_turns[((uintptr_t)endpoint / 16 * 31 + key) % QUEUE_BUCKETS];
    while (*link && ((*link)->task->claim.endpoint != endpoint || (*link)->key != key))
        link = &(*link)->next_last;
    return link;
}

static void join_queue(struct task *task, struct turn *turn, int key)
{
    struct turn **link = last_turn(task->claim.endpoint, key), *before = *link;
    *turn = (struct turn){task, NULL, key, before ? before->next_last : NULL};
    *link = turn;
    if (before)
        before->successor = task;
    task->predecessors += before != NULL;
}

static void make_ready(struct task *task)
{
    task->next = NULL;
    *end_of_tasks = task;
    end_of_tasks = &task->next;
}

static void leave_queue(const struct turn *turn)
{
    if (!turn->successor)
        *last_turn(turn->task->claim.endpoint, turn->key) = turn->next_last;
    else if (--turn->successor->predecessors == 0)
        make_ready(turn->successor);
}

/* Returns whether the task is over. */
static bool advance(struct task *task, bool block)
{
    if (!task->begun) {
        task->begun = true;
        task->status = task->begin(task);
        if (task->claim.shm == SHM_ONE_STEP)
            leave_queue(&task->shm_turn);
    }
    bool complete = false;
    if (task->status == COLL_OK)
        task->status = task->advance(task, block, &complete);
    if (task->status != COLL_OK)
        snprintf(task->cause, sizeof task->cause, "%s", coll_last_error());
    return complete || task->status != COLL_OK;
}

static void advance_from(struct task **link, bool block)
{
    for (struct task *task; (task = *link);) {
        if (!advance(task, block)) {
            link = &task->next;
            continue;
        }
        leave_queue(&task->tag_turn);
        if (task->claim.shm == SHM_MANY_STEPS)
            leave_queue(&task->shm_turn);
        if (!(*link = task->next))
            end_of_tasks = link;
        task->claim.endpoint->tasks--;
        task->claim.endpoint->shm_tasks -= task->claim.shm != SHM_UNUSED;
        pending_task_count--;
        task->pending = false; /* its owner may now free it */
    }
}

void progress_poll(void)
{
    if (blocked_threads > 0 || pthread_mutex_trylock(&tasks_lock) != 0)
        return;
    advance_from(&tasks, false);
    pthread_mutex_unlock(&tasks_lock);
}

static struct {
    pthread_mutex_t lock; /* over starting and stopping */
    pthread_t thread;
    atomic_int users;
} proxy = {.lock = PTHREAD_MUTEX_INITIALIZER};

void task_start(struct task *task)
{
    task->begun = false;
    task->status = COLL_OK;
    task->predecessors = 0;
    task->pending = true;
    lock_tasks();
    struct task **end = end_of_tasks;
    join_queue(task, &task->tag_turn, task->claim.tag);
    if (task->claim.shm != SHM_UNUSED)
        join_queue(task, &task->shm_turn, SHM_KEY);
    if (task->predecessors == 0)
        make_ready(task);
    task->claim.endpoint->tasks++;
    task->claim.endpoint->shm_tasks += task->claim.shm != SHM_UNUSED;
    pending_task_count++;
    /* The caller wants to compute, so a proxy does even the first copies. */
    if (proxy.users == 0)
        advance_from(end, false);
    pthread_mutex_unlock(&tasks_lock);
    pthread_cond_signal(&proxy_needed);
}

static coll_status outcome_of(const struct task *task)
{
    return task->status == COLL_OK ? COLL_OK : FAIL(task->status, "%s", task->cause);
}

coll_status task_test(struct task *task, bool *complete)
{
    if (tasks_are_pending())
        progress_poll();
    *complete = !task->pending;
    if (!*complete && task->claim.endpoint->oversubscribed)
        sched_yield();
    /* Waits through shared memory do not call MPI, which the program's own messages may need. */
    if (*complete)
        endpoint_end_call(task->claim.endpoint);
    else
        endpoint_drive_mpi(task->claim.endpoint);
    return *complete ? outcome_of(task) : COLL_OK;
}

coll_status task_wait(struct task *task)
{
    for (unsigned polls = 0; task->pending; polls++)
        if (COLL_SIMULATED && pending_task_count == 1)
            advance_from(&tasks, true);
        else
            endpoint_idle(task->claim.endpoint, polls);
    endpoint_end_call(task->claim.endpoint);
    return outcome_of(task);
}

static bool must_wait(struct claim claim, bool for_any)
{
    lock_tasks();
    const bool must = for_any ? claim.endpoint->tasks > 0
                              : *last_turn(claim.endpoint, claim.tag) ||
                                    (claim.shm != SHM_UNUSED && claim.endpoint->shm_tasks > 0);
    pthread_mutex_unlock(&tasks_lock);
    return must;
}

void progress_make_way(struct claim claim)
{
    for (unsigned polls = 0; tasks_are_pending() && must_wait(claim, false); polls++)
        endpoint_idle(claim.endpoint, polls);
}

void progress_drain(struct endpoint *endpoint)
{
    const struct claim claim = {.endpoint = endpoint};
    for (unsigned polls = 0; tasks_are_pending() && must_wait(claim, true); polls++)
        endpoint_idle(endpoint, polls);
}

static void *run_proxy(void *unused)
{
    pthread_mutex_lock(&tasks_lock);
    while (proxy.users > 0) {
        if (!tasks) {
            pthread_cond_wait(&proxy_needed, &tasks_lock);
            continue;
        }
        advance_from(&tasks, false);
        pthread_mutex_unlock(&tasks_lock);
        do
            sched_yield();
        while (blocked_threads > 0);
        pthread_mutex_lock(&tasks_lock);
    }
    pthread_mutex_unlock(&tasks_lock);
    return unused;
}

/* The program's signals are not the proxy's to take. */
static int spawn_proxy(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(&proxy.thread, NULL, run_proxy, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

coll_status proxy_retain(void)
{
    pthread_mutex_lock(&proxy.lock);
    const bool failed = proxy.users++ == 0 && spawn_proxy() != 0;
    proxy.users -= failed;
    pthread_mutex_unlock(&proxy.lock);
    return failed ? FAIL(COLL_ERR_MEMORY, "the system cannot start the proxy thread") : COLL_OK;
}

void proxy_release(void)
{
    pthread_mutex_lock(&proxy.lock);
    lock_tasks();
    const bool last = --proxy.users == 0;
    pthread_mutex_unlock(&tasks_lock);
    pthread_cond_signal(&proxy_needed);
    if (last)
        pthread_join(proxy.thread, NULL);
    pthread_mutex_unlock(&proxy.lock);
}
