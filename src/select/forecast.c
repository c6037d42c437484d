#include "select/forecast.h"

#include "base/error.h"

enum {
    /* A short message for every rank calls for a route of few stages, which no traffic is very slow
     * on. */
    UNKNOWN_MESSAGE = 256,
    /* Large blocks skip any route. Tiny ones gain most, so if they are not routed none would be. */
    UNKNOWN_BLOCK = 8,
    /* An algorithm that carries no loads would stay for ever, so every so often the one for unknown
     * traffic runs instead. A prime does not keep step with a program's own cycle. */
    SAMPLING_PERIOD = 17
};

/* Costs are nearly linear in the load, so an average suits calls of two kinds that alternate. */
static int64_t blend(int64_t average, int64_t latest)
{
    return latest + (average - latest) / 2;
}

void forecast_learn(struct forecast *forecast, struct load load)
{
    const struct load old = forecast->informed ? forecast->average : load;
    *forecast = (struct forecast){.informed = true,
                                  .average = {blend(old.peers, load.peers),
                                              blend(old.sent_bytes, load.sent_bytes),
                                              blend(old.distinct_bytes, load.distinct_bytes),
                                              blend(old.received_bytes, load.received_bytes)}};
}

/* Keeps the leading bits, so that similar loads share a decision. */
static int64_t coarse(int64_t value, int bits)
{
    const int shift = max_int(0, bit_length(value) - bits);
    return value >> shift << shift;
}

const struct decision *decide_unknown(struct selector *selector, coll_op op)
{
    const int64_t bytes = op == COLL_OP_EXCHANGE ? UNKNOWN_MESSAGE : UNKNOWN_BLOCK;
    return selector_choose_sparse(selector, op, bytes, spread_to_all(&selector->shape));
}

const struct decision *forecast_decide(struct forecast *forecast, struct selector *selector,
                                       coll_op op)
{
    if (!forecast->informed || ++forecast->blind_calls % SAMPLING_PERIOD == 0) {
        forecast->blind_calls = 0;
        return decide_unknown(selector, op);
    }
    const struct load *load = &forecast->average;
    const int64_t peers = min64(load->peers, selector->shape.ranks - 1);
    const int64_t bytes = max64(load->sent_bytes, load->received_bytes) / max64(1, peers);
    const int64_t fanout = min64(load->sent_bytes / max64(1, load->distinct_bytes), peers);
    const struct spread spread = {
        (int)(peers == selector->shape.ranks - 1 ? peers : coarse(peers, 3)),
        (int)max64(1, coarse(fanout, 1))};
    return selector_choose_sparse(selector, op, max64(1, coarse(bytes, 2)), spread);
}

coll_status check_density(double density)
{
    return density >= 0 && density <= 1
               ? COLL_OK
               : FAIL(COLL_ERR_ARGUMENT, "the density %g is outside 0..1", density);
}

int peers_at_density(double density, int ranks)
{
    return min_int(ranks - 1, max_int(density > 0, (int)(density * (ranks - 1) + 0.5)));
}
