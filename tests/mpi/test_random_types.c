/* Each rank describes each side of a call by a random nested type of its own, and only the
 * signature is common to all. */
#include "support/pattern.h"
#include "support/random_type.h"
#include "support/typed_call.h"

enum { UNITS_PER_GROUP = 12, CALLS = 1000 };

static struct typing draw_typing(uint64_t *own, const struct unit *unit)
{
    static const int divisors[] = {1, 2, 3, 4, 6, UNITS_PER_GROUP};
    const int units = divisors[draw(own, LENGTH(divisors))];
    const bool from_bottom = draw(own, 6) == 0;
    return (struct typing){type_draw(own, unit, units), UNITS_PER_GROUP / units, from_bottom};
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    uint64_t common = world_size, own = pattern_seed(world_size, world_rank, 0);
    for (int i = 0; i < CALLS; i++) {
        const struct test_call call =
            call_draw(&common, i % INTERCEPTED_KINDS, world_size, i % 49 ? 3 : 10);
        const struct unit unit = unit_draw(&common);
        call_set_context(&call, "in groups of random types");
        struct typing send = draw_typing(&own, &unit);
        struct typing receive = draw_typing(&own, &unit);
        typed_run(call, send, receive);
        MPI_Type_free(&send.type);
        MPI_Type_free(&receive.type);
    }
    return test_end();
}
