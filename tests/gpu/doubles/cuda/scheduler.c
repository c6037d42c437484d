#include "cuda/scheduler.h"

#include "cuda/graph.h"
#include "rules.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

enum { EAGER_ONE_IN = 4, MAX_POLLS = 3, DEVICE_NAP_US = 200 };

static CUstream busy_streams;
static sem_t wake_device;

static bool is_reached(struct mark mark)
{
    return !mark.stream || !mark.stream->first || mark.stream->first->ticket > mark.ticket;
}

/* The legacy stream and the blocking streams of its context wait for each other. */
static bool are_ordered(CUstream a, CUstream b)
{
    return a->context == b->context && (a->is_legacy || b->is_legacy) &&
           !((a->flags | b->flags) & CU_STREAM_NON_BLOCKING);
}

/* A stream that has to move before this one can. */
static CUstream blocker_of(CUstream stream)
{
    if (!is_reached(stream->first->after))
        return stream->first->after.stream;
    for (CUstream other = busy_streams; other; other = other->next_busy)
        if (other->first->ticket < stream->first->ticket && are_ordered(stream, other))
            return other;
    return NULL;
}

static bool run_first(CUstream stream)
{
    struct work *work = stream->first;
    work->started = true;
    if (work->run && !work->run(work))
        return false;
    stream->first = work->next;
    free(work);
    for (CUstream *link = &busy_streams; *link;)
        if ((*link)->first)
            link = &(*link)->next_busy;
        else
            *link = (*link)->next_busy;
    return true;
}

/* Runs the first work of one stream, chosen by chance among those that are due. */
static bool run_due_work(void)
{
    const int64_t now = now_us();
    CUstream chosen = NULL;
    unsigned candidates = 0;
    for (CUstream s = busy_streams; s; s = s->next_busy)
        if ((s->first->started || s->first->due_us <= now) && !blocker_of(s) &&
            chance(++candidates) == 0)
            chosen = s;
    return chosen && run_first(chosen);
}

static void *device_thread(void *unused)
{
    for (;;) {
        sem_wait(&wake_device);
        for (bool busy = true; busy;) {
            usleep(DEVICE_NAP_US);
            doubles_lock();
            while (run_due_work())
                continue;
            busy = busy_streams != NULL;
            doubles_unlock();
        }
    }
    return unused;
}

static void wake(void)
{
    static bool started;
    if (!started) {
        pthread_t thread;
        sem_init(&wake_device, 0, 0);
        started = pthread_create(&thread, NULL, device_thread, NULL) == 0;
        REQUIRE(started, "limits", "cannot start a thread");
        pthread_detach(thread);
    }
    int pending = 0;
    sem_getvalue(&wake_device, &pending);
    if (pending == 0)
        sem_post(&wake_device);
}

void *work_new(size_t bytes, bool (*run)(struct work *work))
{
    struct work *work = calloc(1, bytes);
    REQUIRE(work, "limits", "no memory");
    work->run = run;
    work->bytes = bytes;
    return work;
}

struct mark submit(CUstream stream, struct work *work)
{
    static uint64_t last_ticket;
    if (stream->capturing) {
        graph_add(stream->capturing, work);
        return (struct mark){0};
    }
    const struct mark mark = {stream, work->ticket = ++last_ticket};
    if (work->series) {
        work->after = *work->series;
        *work->series = mark;
    }
    work->due_us = now_us() + setting("DOUBLES_LATENESS_US", 2000);
    work->polls_left = chance(MAX_POLLS);
    if (stream->first) {
        stream->last->next = work;
    } else {
        stream->first = work;
        stream->next_busy = busy_streams;
        busy_streams = stream;
    }
    stream->last = work;
    if (chance(EAGER_ONE_IN) == 0 && !blocker_of(stream))
        run_first(stream);
    if (busy_streams)
        wake();
    return mark;
}

struct mark submit_marker(CUstream stream, struct mark after)
{
    REQUIRE(!stream->capturing, "capture", "a stream that captures a graph cannot be waited for");
    struct work *marker = work_new(sizeof *marker, NULL);
    marker->after = after;
    return submit(stream, marker);
}

bool poll_mark(struct mark mark)
{
    while (!is_reached(mark)) {
        CUstream stream = mark.stream;
        for (CUstream blocker = stream; blocker; blocker = blocker_of(stream))
            stream = blocker;
        if (stream->first->polls_left > 0) {
            stream->first->polls_left--;
            return false;
        }
        if (!run_first(stream)) {
            run_due_work();
            doubles_pause();
            return false;
        }
    }
    return true;
}

bool out_of_patience(int64_t since_us)
{
    return (now_us() - since_us) / 1000 > setting("DOUBLES_PATIENCE_MS", 100000);
}

void wait_for_mark(struct mark mark)
{
    const int64_t start = now_us();
    while (!poll_mark(mark))
        REQUIRE(!out_of_patience(start), "hang", "the stream does not move");
}

void wait_for_context(CUcontext context)
{
    CUstream stream = busy_streams;
    while (stream) {
        if (stream->context == context) {
            wait_for_mark((struct mark){stream, stream->last->ticket});
            stream = busy_streams;
        } else {
            stream = stream->next_busy;
        }
    }
}
