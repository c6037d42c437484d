#include "buffers.h"

#include "device.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct allocator {
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);
};

/* The pages are touched here, so that no timed call takes their faults. */
static void *allocate_pages(size_t bytes)
{
    void *pages = aligned_alloc((size_t)sysconf(_SC_PAGESIZE), bytes);
    return pages ? memset(pages, 0, bytes) : NULL;
}

static void *allocate_from_coll(size_t bytes)
{
    void *pages = NULL;
    return coll_alloc(bytes, &pages) == COLL_OK ? memset(pages, 0, bytes) : NULL;
}

static struct allocator own_allocator(const struct workload *work)
{
    if (work->device)
        return (struct allocator){work->device->allocate, work->device->release};
    if (work->memory == MEMORY_COLL_ALLOC)
        return (struct allocator){allocate_from_coll, coll_free};
    return (struct allocator){allocate_pages, free};
}

static struct allocator spare_allocator(const struct workload *work)
{
    if (work->device)
        return (struct allocator){work->device->allocate_pinned, work->device->release_pinned};
    return (struct allocator){allocate_pages, free};
}

/* Linux grants more memory than it has, and kills the process that touches it. */
static bool fits_in_memory(const struct workload *work, struct footprint footprint)
{
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const int sharers = COLL_SIMULATED ? work->ranks : ranks_on_this_node(work, work->ranks);
    return footprint_total(footprint) * sharers <= memory;
}

static size_t whole_pages(double bytes)
{
    return (size_t)round_up(max64((int64_t)bytes, 1), sysconf(_SC_PAGESIZE));
}

static bool allocate_pair(struct workload *work, struct allocator allocator,
                          struct footprint footprint)
{
    work->receive = allocator.allocate(whole_pages(footprint.receive));
    work->send =
        work->shape.in_place ? work->receive : allocator.allocate(whole_pages(footprint.send));
    return work->send && work->receive;
}

static void release_pair(const struct workload *work, struct allocator allocator)
{
    if (!work->shape.in_place)
        allocator.release(work->send);
    allocator.release(work->receive);
}

bool buffers_allocate(struct workload *work, struct footprint footprint, bool compares)
{
    bool allocated =
        fits_in_memory(work, footprint) && allocate_pair(work, own_allocator(work), footprint);
    if (allocated && (work->device || (compares && work->memory == MEMORY_COLL_ALLOC))) {
        struct workload spare = *work;
        allocated = allocate_pair(&spare, spare_allocator(work), footprint);
        work->spare_send = spare.send;
        work->spare_receive = spare.receive;
    }
    return all_succeeded(allocated);
}

void buffers_release(struct workload *work)
{
    const struct workload spare = on_spare_buffers(work);
    release_pair(&spare, spare_allocator(work));
    release_pair(work, own_allocator(work));
}

struct workload on_spare_buffers(const struct workload *work)
{
    struct workload spare = *work;
    spare.send = work->spare_send;
    spare.receive = work->spare_receive;
    return spare;
}

static bool has_one_buffer(const struct operation *operation)
{
    return operation->op == COLL_OP_BCAST || operation->op == COLL_OP_MULTICAST;
}
static void copy_input(const struct operation *operation, const struct workload *to,
                       const struct workload *from)
{
    if (has_one_buffer(operation) ? to->rank == to->root : to->shape.in_place)
        to->device->copy(to->receive, from->receive, to->receive_bytes);
    else
        to->device->copy(to->send, from->send, to->send_bytes);
    to->device->wait();
}

void workload_write_input(const struct operation *operation, const struct workload *work)
{
    if (!work->device) {
        operation->write_input(work);
        return;
    }
    const struct workload host = on_spare_buffers(work);
    operation->write_input(&host);
    copy_input(operation, work, &host);
}

bool workload_result_is_right(const struct operation *operation, const struct workload *work)
{
    if (!work->device)
        return operation->result_is_right(work);
    const struct workload host = on_spare_buffers(work);
    work->device->copy(host.send, work->send, work->send_bytes);
    work->device->copy(host.receive, work->receive, work->receive_bytes);
    work->device->wait();
    return operation->result_is_right(&host);
}

void workload_call_mpi(const struct operation *operation, const struct workload *work)
{
    if (!work->device) {
        operation->call_mpi(work);
        return;
    }
    const struct workload host = on_spare_buffers(work);
    copy_input(operation, &host, work);
    operation->call_mpi(&host);
    if (!has_one_buffer(operation) || work->rank != work->root) {
        work->device->copy(work->receive, host.receive, work->receive_bytes);
        work->device->wait();
    }
}
