/* NBX, with a dissemination barrier made of messages, whose tokens carry the load.
 *
 * Heads and tokens share a tag, and are received one at a time, from any source. Once a rank has
 * all its tokens, all others are in the barrier, so their heads have been matched: it stops
 * listening, with no receive to cancel. A rank can leave while a peer still listens, but cannot
 * finish a further NBX without that peer. So two tags in turn keep a lane's calls apart. */
#include "net/courier.h"

#include "base/error.h"
#include "net/mpi_util.h"
#include "net/watchdog.h"

#include <limits.h>

/* A token is a head whose size is -1 - its round, and so cannot be an envelope's. */
static int64_t round_to_size(int64_t round)
{
    return -1 - round;
}

/* In round r a rank hears from those 1, 2, ... radix - 1 times radix^r behind it. */
static int tokens_in_round(const struct router *router, int round, int *reach)
{
    const int ranks = router->route.nodes->ranks, radix = router->routing.radix;
    for (*reach = 1; round > 0; round--)
        *reach *= radix;
    return min_int(radix - 1, (ranks - 1) / *reach);
}

/* A poll probes, and then names the source: in MPICH 5.0.2 over UCX, a wildcard receive never
 * completes if its message came from another node before it was posted. Only simulations block. */
static void post_listener(struct courier *courier, bool block)
{
    struct mail *mail = &courier->mail;
    struct nbx *nbx = &courier->nbx;
    MPI_Status next = {.MPI_SOURCE = MPI_ANY_SOURCE};
    int found = block;
    if (!block)
        mail_check(mail, from_mpi(PMPI_Iprobe(MPI_ANY_SOURCE, nbx->tag, mail->mpi, &found, &next)));
    if (!found || mail->status != COLL_OK)
        return;
    if (!nbx->slot && !(nbx->slot = router_slot(&courier->router)))
        mail_check(mail, OUT_OF_MEMORY("the messages that arrive"));
    else
        mail_check(mail,
                   from_mpi(PMPI_Irecv(nbx->slot, (int)courier->router.routing.head_bytes, MPI_BYTE,
                                       next.MPI_SOURCE, nbx->tag, mail->mpi, &nbx->listener)));
}

void nbx_start(struct courier *courier, bool *odd)
{
    struct router *router = &courier->router;
    struct nbx *nbx = &courier->nbx;
    nbx->tag = courier->tag + (*odd ? ODD_NBX_TAG : EVEN_NBX_TAG);
    *odd = !*odd;
    nbx->listener = MPI_REQUEST_NULL;
    nbx->slot = NULL;
    nbx->rounds = ceil_log(router->route.nodes->ranks, router->routing.radix);
    nbx->rounds_sent = nbx->due_in_all = 0;
    for (int round = 0, reach = 0; round < nbx->rounds; round++)
        nbx->due_in_all += nbx->due[round] = tokens_in_round(router, round, &reach);
    mail_begin(&nbx->tokens, courier->mail.mpi, INT_MAX);
    if (mail_check(&courier->mail, router_pack(router)))
        courier_send_envelopes(courier, nbx->tag, true);
}

static void send_tokens(struct courier *courier)
{
    const struct router *router = &courier->router;
    struct nbx *nbx = &courier->nbx;
    for (int round = nbx->rounds_sent;
         round < nbx->rounds && (round == 0 || nbx->due[round - 1] == 0);
         round = ++nbx->rounds_sent) {
        nbx->token[round] = (struct envelope_head){round_to_size(round), router->load};
        for (int reach = 0, count = tokens_in_round(router, round, &reach), i = 1; i <= count; i++)
            mail_send(&nbx->tokens, (struct letter){.data = &nbx->token[round],
                                                    .bytes = sizeof nbx->token[round],
                                                    .peer = ring_ahead(router->rank, i * reach,
                                                                       router->route.nodes->ranks),
                                                    .tag = nbx->tag});
    }
    mail_check(&courier->mail, nbx->tokens.status);
}

static void take_in(struct courier *courier, int source)
{
    struct nbx *nbx = &courier->nbx;
    if (nbx->slot->bytes >= 0) {
        courier_accept(courier, source, nbx->slot);
        nbx->slot = NULL;
    } else {
        load_merge(&courier->router.load, &nbx->slot->load);
        nbx->due[round_to_size(nbx->slot->bytes)]--;
        nbx->due_in_all--;
    }
}

/* Returns whether anything happened. */
static bool attend(struct courier *courier, bool block)
{
    struct mail *mail = &courier->mail;
    struct nbx *nbx = &courier->nbx;
    const size_t heads = courier->router.envelope_count;
    watchdog_note(mail->mpi, MPI_ANY_SOURCE);
    if (mail->sends.completed >= heads || (!block && mail_has_sent(mail, heads, false)))
        send_tokens(courier);
    if (nbx->listener == MPI_REQUEST_NULL)
        post_listener(courier, block);
    if (nbx->listener == MPI_REQUEST_NULL)
        return false;
    MPI_Status about = {0};
    int arrived = 0;
    if (!block)
        mail_check(mail, from_mpi(PMPI_Test(&nbx->listener, &arrived, &about)));
    else if (mail->sends.completed < heads)
        arrived = mail_await_send_or(mail, &nbx->listener, &about);
    else
        arrived = mail_check(mail, from_mpi(PMPI_Wait(&nbx->listener, &about)));
    if (arrived && mail->status == COLL_OK)
        take_in(courier, about.MPI_SOURCE);
    return mail->status == COLL_OK && (arrived || block);
}

bool nbx_advance(struct courier *courier, bool block)
{
    struct mail *mail = &courier->mail;
    struct nbx *nbx = &courier->nbx;
    while (nbx->due_in_all > 0)
        if (!attend(courier, block))
            return false;
    if (!mail_has_sent(mail, courier->router.envelope_count, block))
        return false;
    send_tokens(courier);
    const bool over = mail_is_over(mail, block) && mail_is_over(&nbx->tokens, block);
    return mail_check(mail, nbx->tokens.status) && over &&
           mail_check(mail, router_end_stage(&courier->router));
}
