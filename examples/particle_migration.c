/* Moves particles round a ring whose arcs are dealt out over the ranks.
 *
 * After each step a rank hands its whole array to the exchange, with the new owner of each
 * particle. The exchange sorts them by owner, and every rank gets one message from each that had
 * any for it. Meanwhile a second request counts the particles that have crossed the ring's seam.
 *
 * usage: mpiexec -n RANKS particle_migration */
#include <coll/coll.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARTICLES = 20000, RING = 1 << 20, STEPS = 30 };

struct particle {
    int32_t id, position, velocity;
};

static struct particle particles[PARTICLES];
static int owners[PARTICLES];
static int rank, ranks;

static void check(coll_status status)
{
    if (status != COLL_OK) {
        fprintf(stderr, "rank %d: %s\n", rank, coll_last_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static struct particle at_start(int32_t id)
{
    return (struct particle){id, (int32_t)(id * 7919LL % RING), 1 + id * 31 % 50000};
}

static int owner_of(struct particle particle)
{
    return (int)((int64_t)particle.position * ranks / RING);
}

/* Returns how many particles this rank has afterwards. */
static size_t step(coll_exchange *exchange, coll_comm *comm, size_t count, int64_t *crossings)
{
    int64_t crossed = 0;
    for (size_t i = 0; i < count; i++) {
        particles[i].position += particles[i].velocity;
        crossed += particles[i].position / RING;
        particles[i].position %= RING;
        owners[i] = owner_of(particles[i]);
    }
    coll_request *requests[2];
    check(coll_exchange_deposit_records(exchange, particles, sizeof *particles, count, owners));
    check(coll_iexchange(exchange, &requests[0]));
    check(coll_iallreduce(&crossed, &crossed, 1, coll_reducer_of(COLL_SUM, COLL_INT64), comm,
                          &requests[1]));
    check(coll_wait_all(requests, 2));
    coll_request_free(requests[0]);
    coll_request_free(requests[1]);

    *crossings += crossed;
    count = 0;
    for (const coll_message *message; (message = coll_exchange_next(exchange));) {
        memcpy(particles + count, message->data, message->bytes);
        count += message->bytes / sizeof *particles;
    }
    return count;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    coll_comm *comm = NULL;
    coll_exchange *exchange = NULL;
    check(coll_comm_create(MPI_COMM_WORLD, &comm));
    check(coll_exchange_create(comm, &exchange));
    rank = coll_comm_rank(comm);
    ranks = coll_comm_size(comm);

    size_t count = 0, expected_count = 0;
    int64_t crossings = 0, expected_crossings = 0;
    for (int32_t id = 0; id < PARTICLES; id++) {
        struct particle particle = at_start(id);
        if (owner_of(particle) == rank)
            particles[count++] = particle;
        particle.position += STEPS * particle.velocity;
        expected_crossings += particle.position / RING;
        particle.position %= RING;
        expected_count += owner_of(particle) == rank;
    }
    for (int i = 0; i < STEPS; i++)
        count = step(exchange, comm, count, &crossings);

    int wrong = (count != expected_count) + (crossings != expected_crossings);
    for (size_t i = 0; i < count; i++) {
        const struct particle first = at_start(particles[i].id);
        wrong += owner_of(particles[i]) != rank ||
                 particles[i].position != (first.position + STEPS * first.velocity) % RING;
    }
    check(coll_allreduce(&wrong, &wrong, 1, coll_reducer_of(COLL_SUM, COLL_INT32), comm));
    if (rank == 0)
        printf("%d particles crossed the seam %lld times in %d steps: %d wrong results\n",
               PARTICLES, (long long)crossings, STEPS, wrong);
    coll_exchange_free(exchange);
    coll_comm_free(comm);
    MPI_Finalize();
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
