#include "base/bootstrap.h"

#include "base/error.h"

coll_status bootstrap_share_failure(const struct bootstrap *ranks, coll_status mine)
{
    bool agreed = mine == COLL_OK;
    const coll_status status = ranks->vote(ranks->context, &agreed);
    if (mine != COLL_OK || status != COLL_OK)
        return mine != COLL_OK ? mine : status;
    return agreed ? COLL_OK
                  : FAIL(COLL_ERR_MEMORY, "another rank could not create the communicator");
}
