/* The API's waits for several requests. */
#include "call/request.h"

#include "net/endpoint.h"

static coll_status check_array(coll_request *const *requests, int count)
{
    if (count < 0)
        return FAIL(COLL_ERR_ARGUMENT, "there cannot be %d requests", count);
    return requests || !count
               ? COLL_OK
               : FAIL(COLL_ERR_ARGUMENT, "the array is null, but its length is %d", count);
}

coll_status coll_wait_all(coll_request *const *requests, int count)
{
    const coll_status status = check_array(requests, count);
    int failed = COLL_NONE;
    for (int i = 0; status == COLL_OK && i < count; i++)
        if (requests[i] && coll_wait(requests[i]) != COLL_OK && failed == COLL_NONE)
            failed = i;
    return failed == COLL_NONE ? status : task_outcome(&requests[failed]->task);
}

/* Sets *index to an active request that is over. Returns one that is pending instead, or else NULL.
 */
static coll_request *look(coll_request *const *requests, int count, int *index)
{
    coll_request *pending = NULL;
    *index = COLL_NONE;
    for (int i = 0; i < count; i++) {
        if (!requests[i] || !requests[i]->is_active)
            continue;
        if (!requests[i]->task.pending) {
            *index = i;
            return NULL;
        }
        pending = requests[i];
    }
    return pending;
}

/* Each may be the one that is to end first, and wait for other peers. */
static void wake_peers(coll_request *const *requests, int count)
{
    for (int i = 0; i < count; i++)
        if (requests[i] && requests[i]->task.pending)
            endpoint_wake_peers(&requests[i]->comm->endpoint);
}

coll_status coll_wait_any(coll_request *const *requests, int count, int *index)
{
    enum { POLLS_PER_WAKING = 16 };
    const coll_status status = index ? check_array(requests, count)
                                     : FAIL(COLL_ERR_ARGUMENT, "the pointer for the index is null");
    if (status != COLL_OK)
        return status;
    coll_request *pending = NULL;
    for (unsigned polls = 0; (pending = look(requests, count, index)); polls++) {
        endpoint_idle(&pending->comm->endpoint, polls);
        if ((polls + 1) % POLLS_PER_WAKING == 0)
            wake_peers(requests, count);
    }
    return *index == COLL_NONE ? COLL_OK : coll_wait(requests[*index]);
}

coll_status coll_test_any(coll_request *const *requests, int count, int *index, int *complete)
{
    const coll_status status = index && complete
                                   ? check_array(requests, count)
                                   : FAIL(COLL_ERR_ARGUMENT, "a pointer for the answer is null");
    if (status != COLL_OK)
        return status;
    coll_request *pending = look(requests, count, index);
    if (pending) {
        task_test(&pending->task, &(bool){false});
        wake_peers(requests, count);
    }
    *complete = !pending || !look(requests, count, index);
    return *index == COLL_NONE ? COLL_OK : coll_wait(requests[*index]);
}
