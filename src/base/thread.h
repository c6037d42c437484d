/* coll's own threads, which take none of the program's signals. */
#ifndef COLL_BASE_THREAD_H
#define COLL_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

static inline bool thread_spawn(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error == 0;
}

/* For one that nobody joins. */
static inline bool thread_detach(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    return thread_spawn(&thread, run, argument) && pthread_detach(thread) == 0;
}

#endif
