#include "net/progress.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>

atomic_int pending_task_count;

static struct task *tasks; /* oldest first */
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

static bool conflict(struct claim a, struct claim b)
{
    return a.channel == b.channel && (a.tag == b.tag || (a.shared_memory && b.shared_memory));
}

/* Whether a task before `end` stands in the claim's way. */
static bool is_obstructed(struct claim claim, const struct task *end)
{
    for (const struct task *task = tasks; task != end; task = task->next)
        if (conflict(task->claim, claim))
            return true;
    return false;
}

/* Returns whether the task is over. */
static bool advance(struct task *task, bool block)
{
    if (!task->begun) {
        if (is_obstructed(task->claim, task))
            return false;
        task->begun = true;
        task->status = task->begin ? task->begin(task) : COLL_OK;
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
        *link = task->next;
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
    task->next = NULL;
    task->pending = true;
    lock_tasks();
    struct task **end = &tasks;
    while (*end)
        end = &(*end)->next;
    *end = task;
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
    if (!*complete && task->claim.channel->crowded)
        sched_yield();
    /* Waits through shared memory do not call MPI, which the program's own messages may need. */
    if (!*complete)
        channel_drive_mpi(task->claim.channel);
    return *complete ? outcome_of(task) : COLL_OK;
}

coll_status task_wait(struct task *task)
{
    for (unsigned polls = 0; task->pending; polls++)
        if (COLL_SIMULATED && pending_task_count == 1)
            advance_from(&tasks, true);
        else
            channel_idle(task->claim.channel, polls);
    return outcome_of(task);
}

static bool must_wait(struct claim claim, bool for_any)
{
    lock_tasks();
    const struct task *task = tasks;
    while (task && !(for_any ? task->claim.channel == claim.channel : conflict(task->claim, claim)))
        task = task->next;
    pthread_mutex_unlock(&tasks_lock);
    return task != NULL;
}

void progress_make_way(struct claim claim)
{
    for (unsigned polls = 0; tasks_are_pending() && must_wait(claim, false); polls++)
        channel_idle(claim.channel, polls);
}

void progress_drain(const struct channel *channel)
{
    const struct claim claim = {.channel = channel};
    for (unsigned polls = 0; tasks_are_pending() && must_wait(claim, true); polls++)
        channel_idle(channel, polls);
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
