/* The MPI's own alltoallv. The MPIs all send each block straight to its owner, so it is costed as
 * `direct`, and loses the tie. */
#include "algos/table.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    (void)params;
    const struct params usual = {.value = {[PARAM_WINDOW] = link_of(call)->window}};
    return alltoallv_direct.estimate(call, &usual);
}

const struct algorithm alltoallv_native = {
    .name = "native",
    .summary = "the MPI library's own collective",
    .estimate = estimate,
};
