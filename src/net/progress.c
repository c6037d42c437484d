#include "net/progress.h"

#include "shm/messages/messages.h"

#include <pthread.h>
#include <sched.h>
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

static atomic_bool is_served, helper_has_lock;
static struct doorbell *bell;
static int helped_tasks;

static void lock_tasks(void)
{
    if (pthread_mutex_trylock(&tasks_lock) == 0)
        return;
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

/* Under the lock. */
static void count_pending(int change)
{
    atomic_store_explicit(&pending_task_count,
                          atomic_load_explicit(&pending_task_count, memory_order_relaxed) + change,
                          memory_order_release);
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
    if (!complete && task->claim.endpoint->shm)
        shm_advance_messages(task->claim.endpoint->shm);
    if (task->status != COLL_OK)
        error_keep(&task->error);
    return complete || task->status != COLL_OK;
}

enum driver { POLLING, BLOCKING_IN_MPI, WITHOUT_MPI };

/* Returns whether any task has got on. */
static bool advance_from(struct task **link, enum driver driver)
{
    bool has_got_on = false;
    for (struct task *task; (task = *link);) {
        const int64_t before = task->progress;
        if ((driver == WITHOUT_MPI && !task->bell) || !advance(task, driver == BLOCKING_IN_MPI)) {
            has_got_on |= task->progress != before;
            link = &task->next;
            continue;
        }
        has_got_on = true;
        helped_tasks -= task->bell != NULL;
        if (takes_turns(task->claim.tag))
            leave_queue(&task->tag_turn);
        if (task->claim.shm == SHM_MANY_STEPS)
            leave_queue(&task->shm_turn);
        if (!(*link = task->next))
            end_of_tasks = link;
        task->claim.endpoint->tasks--;
        task->claim.endpoint->shm_tasks -= task->claim.shm != SHM_UNUSED;
        count_pending(-1);
        /* Its owner may now free it. */
        atomic_store_explicit(&task->pending, false, memory_order_release);
    }
    if (bell)
        doorbell_beat(bell, helped_tasks > 0);
    return has_got_on;
}

/* The helper shares this thread's core, and may have lost it while it had the lock. */
void progress_poll(void)
{
    if (blocked_threads > 0 || pthread_mutex_trylock(&tasks_lock) != 0) {
        if (helper_has_lock)
            sched_yield();
        return;
    }
    advance_from(&tasks, POLLING);
    pthread_mutex_unlock(&tasks_lock);
}

bool progress_help(void)
{
    if (blocked_threads > 0 || pthread_mutex_trylock(&tasks_lock) != 0)
        return false;
    helper_has_lock = true;
    const bool has_got_on = advance_from(&tasks, WITHOUT_MPI);
    helper_has_lock = false;
    pthread_mutex_unlock(&tasks_lock);
    return has_got_on;
}

void task_spawn(struct task *task)
{
    task->begun = task->claim.tag == NO_TAG;
    task->status = COLL_OK;
    task->predecessors = 0;
    atomic_store_explicit(&task->pending, true, memory_order_relaxed);
    if (takes_turns(task->claim.tag))
        join_queue(task, &task->tag_turn, task->claim.tag);
    if (!task->begun && task->claim.shm != SHM_UNUSED)
        join_queue(task, &task->shm_turn, SHM_KEY);
    if (task->predecessors == 0)
        make_ready(task);
    task->claim.endpoint->tasks++;
    task->claim.endpoint->shm_tasks += task->claim.shm != SHM_UNUSED;
    count_pending(1);
    helped_tasks += task->bell != NULL;
    bell = task->bell ? task->bell : bell;
}

void task_start(struct task *task)
{
    lock_tasks();
    struct task **end = end_of_tasks;
    task_spawn(task);
    /* The caller wants to compute, so a proxy does even the first copies. */
    const bool wakes_proxy = is_served;
    if (!wakes_proxy)
        advance_from(end, POLLING);
    pthread_mutex_unlock(&tasks_lock);
    if (wakes_proxy)
        pthread_cond_signal(&proxy_needed);
}

coll_status task_outcome(const struct task *task)
{
    if (task->status != COLL_OK)
        error_restore(&task->error);
    return task->status;
}

coll_status task_test(struct task *task, bool *complete)
{
    if (tasks_are_pending())
        progress_poll();
    *complete = !task->pending;
    (*complete ? endpoint_end_call : endpoint_end_test)(task->claim.endpoint);
    return *complete ? task_outcome(task) : COLL_OK;
}

coll_status task_wait(struct task *task)
{
    for (unsigned polls = 0; task->pending; polls++)
        if (COLL_SIMULATED && pending_task_count == 1)
            advance_from(&tasks, BLOCKING_IN_MPI);
        else
            endpoint_idle(task->claim.endpoint, polls);
    endpoint_end_call(task->claim.endpoint);
    return task_outcome(task);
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

void progress_serve(void)
{
    pthread_mutex_lock(&tasks_lock);
    while (is_served) {
        if (!tasks) {
            pthread_cond_wait(&proxy_needed, &tasks_lock);
            continue;
        }
        advance_from(&tasks, POLLING);
        pthread_mutex_unlock(&tasks_lock);
        do
            sched_yield();
        while (blocked_threads > 0);
        pthread_mutex_lock(&tasks_lock);
    }
    pthread_mutex_unlock(&tasks_lock);
}

void progress_set_served(bool served)
{
    lock_tasks();
    is_served = served;
    pthread_mutex_unlock(&tasks_lock);
    pthread_cond_signal(&proxy_needed);
}
