#include "process/context.h"

#include "route/arena.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>

enum { MOST_CONTEXTS = 4096, WORD_BITS = 64 };

struct private_comm {
    uint64_t id;
    MPI_Comm mpi;
    int rank, size;
    int users, contexts;
    uint64_t taken[MOST_CONTEXTS / WORD_BITS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct private_comm *largest;
static bool is_finalizing;
static atomic_bool has_sessions;

/* A request gives its Fortran handle up when it is freed. That tells whether it may be pending,
 * without a use of what is no longer there. */
static struct {
    struct idup {
        MPI_Request request;
        int handle;
    } * all;
    size_t count, capacity;
    bool lost; /* for want of memory */
} idups;

/* Under the lock. */
static bool may_have_idup(void)
{
#ifdef OPEN_MPI
    for (size_t i = idups.count; i-- > 0;)
        if (PMPI_Request_f2c(idups.all[i].handle) != idups.all[i].request)
            idups.all[i] = idups.all[--idups.count];
#endif
    return idups.count > 0 || idups.lost;
}

void context_note_idup(MPI_Request request)
{
#ifdef OPEN_MPI
    pthread_mutex_lock(&lock);
    if (idups.count == idups.capacity)
        may_have_idup();
    struct idup *all = idups.count < idups.capacity
                           ? idups.all
                           : array_grow(idups.all, &idups.capacity, sizeof *all);
    idups.lost |= !all;
    if (all)
        (idups.all = all)[idups.count++] = (struct idup){request, PMPI_Request_c2f(request)};
    pthread_mutex_unlock(&lock);
#else
    (void)request;
#endif
}

void context_note_session(void)
{
    has_sessions = true;
}

/* Under the lock. */
static struct context take_from(struct private_comm *owner)
{
    int word = 0;
    while (word < COUNT_OF(owner->taken) && owner->taken[word] == UINT64_MAX)
        word++;
    const int number = word * WORD_BITS +
                       (word < COUNT_OF(owner->taken) ? __builtin_ctzll(~owner->taken[word]) : 0);
    if (number >= owner->contexts)
        return (struct context){0};
    owner->taken[word] |= (uint64_t)1 << number % WORD_BITS;
    owner->users++;
    return (struct context){owner, owner->id, owner->mpi, {owner->rank, number * CONTEXT_TAGS}};
}

struct context context_take(void)
{
    pthread_mutex_lock(&lock);
    const struct context context =
        largest && has_world() ? take_from(largest) : (struct context){0};
    pthread_mutex_unlock(&lock);
    return context;
}

/* Unlocks. */
static void let_go(struct private_comm *owner)
{
    const bool was_last = owner && --owner->users == 0;
    pthread_mutex_unlock(&lock);
    if (was_last) {
        free_private_comm(&owner->mpi);
        free(owner);
    }
}

static void let_go_of_largest(void)
{
    pthread_mutex_lock(&lock);
    struct private_comm *kept = largest;
    largest = NULL;
    is_finalizing = true;
    let_go(kept);
}

static int count_contexts(void)
{
    int *largest_tag = NULL, found = 0;
    if (!has_sessions && has_world())
        PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &found);
    return found ? min_int(*largest_tag / CONTEXT_TAGS, MOST_CONTEXTS) : 1;
}

static bool is_safe_to_create(void)
{
    pthread_mutex_lock(&lock);
    const bool is_safe = !may_have_idup();
    pthread_mutex_unlock(&lock);
    return is_safe;
}

bool context_may_create(const struct bootstrap *ranks)
{
    return bootstrap_all_agree(ranks, is_safe_to_create());
}

struct context context_create(const struct bootstrap *ranks, MPI_Comm mpi)
{
    struct private_comm *made = malloc(sizeof *made);
    struct private_comm fields = {.mpi = MPI_COMM_NULL,
                                  .rank = ranks->rank,
                                  .size = ranks->size,
                                  .contexts = count_contexts()};
    const bool may_try =
        made && is_safe_to_create() && getrandom(&fields.id, sizeof fields.id, 0) > 0;
    if (!bootstrap_all_agree(ranks, may_try) || !made ||
        !bootstrap_all_agree(ranks, create_private_comm(mpi, &fields.mpi) == COLL_OK) ||
        ranks->broadcast(ranks->context, &fields.id, sizeof fields.id) != COLL_OK) {
        free_private_comm(&fields.mpi);
        free(made);
        return (struct context){0};
    }
    *made = fields;
    struct private_comm *replaced = NULL;
    pthread_mutex_lock(&lock);
    const struct context context = take_from(made);
    const bool keeps =
        made->contexts > 1 && !is_finalizing && (!largest || made->size >= largest->size);
    if (keeps) {
        replaced = largest;
        (largest = made)->users++;
    }
    let_go(replaced); /* NOLINT(clang-analyzer-unix.Malloc): the context holds the new one */
    if (keeps && !replaced)
        call_at_finalize(let_go_of_largest);
    return context;
}

void context_release(struct context *context)
{
    if (!context->owner)
        return;
    const int number = context->address.first_tag / CONTEXT_TAGS;
    pthread_mutex_lock(&lock);
    context->owner->taken[number / WORD_BITS] &= ~((uint64_t)1 << number % WORD_BITS);
    let_go(context->owner);
    *context = (struct context){0};
}
