/* The proxy thread: when it exists, that it works alone, and that it sleeps. */
#include "support/api_workload.h"
#include "support/board.h"
#include "support/usage.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 64 };

static int list_threads(long ids[MOST_THREADS])
{
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks, "cannot list the threads");
    int count = 0;
    for (const struct dirent *task; count < MOST_THREADS && (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            ids[count++] = strtol(task->d_name, NULL, 10);
    closedir(tasks);
    return count;
}

/* Returns the id of the one thread that this starts. */
static long turn_proxy_on(coll_comm *comm)
{
    long ids[MOST_THREADS] = {0}, added = 0;
    const int before = list_threads(ids);
    for (int i = 0; i < before; i++)
        added -= ids[i];
    CHECK_OK(coll_comm_use_proxy(comm, 1));
    CHECK_EQUAL(list_threads(ids), before + 1);
    for (int i = 0; i <= before; i++)
        added += ids[i];
    return added;
}

/* Returns false if there is no such thread. */
static bool read_status(long thread, char status[4096])
{
    snprintf(status, 4096, "/proc/self/task/%ld/status", thread);
    FILE *file = fopen(status, "r");
    if (!file)
        return false;
    status[fread(status, 1, 4095, file)] = '\0';
    fclose(file);
    return true;
}

/* A thread that polls is never asleep, or else is switched to again and again. */
static void await_lasting_sleep(long thread)
{
    char earlier[4096] = "", status[4096];
    for (int alike = 0; alike < 20; usleep(1000)) {
        CHECK(read_status(thread, status), "the proxy has ended");
        const char *switches = strstr(status, "voluntary_ctxt_switches");
        switches = switches ? switches : "";
        alike = strstr(status, "State:\tS") && strcmp(switches, earlier) == 0 ? alike + 1 : 0;
        snprintf(earlier, sizeof earlier, "%s", switches);
    }
}

/* A thread that has been joined may stay listed for a moment. */
static void await_end(long thread)
{
    for (char status[4096]; read_status(thread, status);)
        usleep(100);
}

/* One rank finishes while all the others stay outside coll and MPI. */
static void test_works_alone(coll_comm *comm, enum kind kind, int waiter)
{
    const char *name = NULL;
    for (int index = 0; force_next(comm, kind, &index, &name);) {
        const struct test_call call = {kind, 300000, (waiter + 1) % world_size, .skew = EVEN};
        call_set_context(&call, name);
        struct api_call self;
        api_create(&self, comm, call, NONBLOCKING);
        api_start(&self);
        if (world_rank == waiter)
            CHECK_OK(coll_wait(self.request));
        board_meet();
        api_finish(&self);
        api_free(&self);
    }
}

/* No caller enters coll between the start and the one test that must find it over. */
static void test_completes_unattended(coll_comm *comm, long proxy)
{
    test_context("a request that nobody waits for");
    struct api_call self;
    api_create(&self, comm, (struct test_call){.kind = ALLTOALL, .bytes = 300000}, NONBLOCKING);
    api_start(&self);
    await_lasting_sleep(proxy);
    board_meet();
    workload_check(&self.work);
    int complete = 0;
    CHECK_OK(coll_test(self.request, &complete));
    CHECK(complete, "the proxy sleeps while a request is in flight");
    api_free(&self);
}

int main(void)
{
    test_begin(MPI_THREAD_MULTIPLE);
    board_open();
    coll_comm *first = NULL, *second = NULL;
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &first));
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &second));
    long proxy = turn_proxy_on(first);
    await_lasting_sleep(proxy);
    for (int kind = 0; kind < KINDS; kind++)
        test_works_alone(second, kind, kind % world_size);

    test_context("a proxy that two communicators share");
    const int threads = count_entries("/proc/self/task");
    CHECK_OK(coll_comm_use_proxy(first, 1));
    CHECK_OK(coll_comm_use_proxy(second, 2));
    CHECK_OK(coll_comm_use_proxy(first, 0));
    CHECK_OK(coll_comm_use_proxy(first, 0));
    CHECK_EQUAL(count_entries("/proc/self/task"), threads);
    test_completes_unattended(first, proxy);
    coll_comm_free(second);
    await_end(proxy);

    test_context("a proxy that comes and goes while a request is in flight");
    struct api_call self;
    api_create(&self, first, (struct test_call){.kind = ALLGATHER, .bytes = 300000}, NONBLOCKING);
    api_start(&self);
    proxy = turn_proxy_on(first);
    CHECK_OK(coll_comm_use_proxy(first, 0));
    await_end(proxy);
    api_finish(&self);
    api_free(&self);
    coll_comm_free(first);
    return test_end();
}
