#include "plan/plan.h"

#include <stdlib.h>

struct plan *plan_create(void)
{
    struct plan *plans = calloc(3, sizeof *plans);
    if (plans)
        plans[0].inner = &plans[1];
    return plans;
}
