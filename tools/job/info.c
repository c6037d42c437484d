/* All ranks make a communicator as a job's would, and rank 0 prints what came of it. */
#include "job/job.h"

#include "base/disable.h"
#include "base/text.h"
#include "coll/command.h"
#include "coll/installation.h"
#include "comm/comm.h"
#include "gpu/describe.h"
#include "process/settings.h"
#include "topo/hierarchy.h"

#include <coll/version.h>

#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { REASON_SIZE = 256 };

/* What rank 0 must learn from the others. */
struct findings {
    char failure_reason[REASON_SIZE], disabled[REASON_SIZE];
    bool oversubscribed;
    /* On rank 0's node: how many domains hold ranks, and how many ranks are in no one domain. */
    int domains[LEVEL_COUNT], unbound[LEVEL_COUNT];
};

static void line(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));

static void line(const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%-15s", name);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

/* Collective. Gives every rank the reason of the lowest that has one, or an empty text. */
static void share_reason(const coll_comm *comm, const char *mine, char reason[REASON_SIZE])
{
    int lowest = *mine ? comm->rank : comm->size;
    MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (lowest == comm->size)
        return;
    snprintf(reason, REASON_SIZE, "on rank %d %s", comm->rank, mine);
    MPI_Bcast(reason, REASON_SIZE, MPI_CHAR, lowest, MPI_COMM_WORLD);
}

/* Collective. */
static void count_domains(const coll_comm *comm, struct findings *found)
{
    const struct node_map *nodes = &comm->endpoint.nodes;
    const bool is_here = comm->endpoint.node == 0;
    const struct locality locality =
        hierarchy_locality(nodes->slot_of[comm->rank], node_size(nodes, comm->endpoint.node));
    for (int level = 0; level < LEVEL_COUNT; level++) {
        const int mine = locality.domain[level];
        found->unbound[level] = is_here && mine == COLL_NONE;
        for (int latest = COLL_NONE; latest != INT_MAX;
             found->domains[level] += latest != INT_MAX) {
            latest = is_here && mine > latest ? mine : INT_MAX;
            MPI_Allreduce(MPI_IN_PLACE, &latest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, found->unbound, LEVEL_COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void print_software(const struct findings *found)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    char preload[PATH_MAX];
    int length = 0, major = 0, minor = 0;
    MPI_Get_library_version(text, &length);
    MPI_Get_version(&major, &minor);
    text[strcspn(text, ",\n")] = '\0';
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    line("coll", "%s", coll_version());
    line("MPI", "%s, standard %d.%d", text, major, minor);
    line("back ends", "%s", COLL_ABIS);
    if (!find_preload(preload))
        line("drop-in", "off, because coll %s", coll_last_error());
    else if (*found->disabled)
        line("drop-in", "off, because %s", found->disabled);
    else
        line("drop-in", "%s", preload);
}

static void print_ranks(const struct comm_shape *shape, const struct findings *found)
{
    static const char *const names[LEVEL_COUNT] = {"packages", "NUMA domains", "L3 caches"};
    line("ranks", "%d on %d node%s, at most %d on each%s", shape->ranks, shape->nodes,
         plural(shape->nodes), shape->per_node, shape->blocked ? "" : ", not consecutive");
    line("waits", "%s",
         found->oversubscribed ? "yield at once, because ranks outnumber cores" : "spin");
    for (int level = 0; level < LEVEL_COUNT; level++) {
        const int unbound = found->unbound[level];
        if (unbound)
            line(names[level],
                 "%d in use on rank 0's node; %d rank%s not bound to one, or hwloc sees none",
                 found->domains[level], unbound, unbound == 1 ? " is" : "s are");
        else
            line(names[level], "%d in use on rank 0's node", found->domains[level]);
    }
}

static void print_memory(const struct comm_shape *shape, const struct findings *found)
{
    const char *reason =
        *found->failure_reason ? found->failure_reason : "a rank ran out of memory";
    if (shape->per_node == 1) {
        line("shared memory", "unused, because no two ranks share a node");
        line("single copy", "untried, because no two ranks share a node");
    } else if (!shape->shared) {
        line("shared memory", "off, because %s", reason);
        line("single copy", "off, because shared memory is");
    } else {
        line("shared memory", "on");
        line("single copy", "%s%s", shape->single_copy ? "on" : "off, because ",
             shape->single_copy ? "" : reason);
    }
}

static void print_gpus(void)
{
    static char text[16 * KIB];
    gpu_describe(text, sizeof text);
    for (char *rest = text, *name; (name = strsep(&rest, ":")) && rest;)
        line(name, "%s", text_trim(strsep(&rest, "\n")));
}

/* What is wrong with the variable whose name begins `entry`, or NULL. */
static const char *complaint_about(const struct complaints *complaints, const char *entry)
{
    const size_t length = strcspn(entry, "=");
    for (int i = 0; i < complaints->count; i++)
        if (strncmp(complaints->text[i], entry, length) == 0 && complaints->text[i][length] == ':')
            return complaints->text[i] + length + strlen(": ");
    return NULL;
}

static const char *refusal_of(const coll_comm *comm, const char *entry)
{
    const struct policy *policy = &comm->selector->policy;
    for (coll_op op = 0; coll_op_name(op); op++) {
        const size_t length = strlen(operations[op].variable);
        if (strncmp(entry, operations[op].variable, length) == 0 && entry[length] == '=')
            return preference_refusal(&policy->forced[op], &policy->profile.machine,
                                      &comm->selector->shape, op);
    }
    return NULL;
}

static void print_settings(const coll_comm *comm)
{
    static struct policy policy;
    static struct complaints complaints;
    settings_policy(&policy, &complaints);
    const char *path = getenv("COLL_PROFILE");
    if (!path || same_name(path, ""))
        line("profile", "built in, because COLL_PROFILE is not set (see coll tune --help)");
    else if (complaint_about(&complaints, "COLL_PROFILE"))
        line("profile", "built in, because COLL_PROFILE cannot be used");
    else
        line("profile", "%s, with %d rule%s", path, policy.profile.rule_count,
             plural(policy.profile.rule_count));

    int count = 0;
    for (char **entry = environ; *entry; entry++) {
        if (strncasecmp(*entry, "COLL_", strlen("COLL_")) != 0)
            continue;
        const char *reason = complaint_about(&complaints, *entry);
        if (!reason)
            reason = refusal_of(comm, *entry);
        line(count++ ? "" : "settings", "%s%s%s", *entry, reason ? "  NOT IN FORCE: " : "",
             reason ? reason : "");
    }
    if (!count)
        line("settings", "the defaults");
}

static void print_choices(coll_comm *comm)
{
    static const coll_op ops[] = {COLL_OP_BCAST, COLL_OP_ALLTOALL, COLL_OP_ALLGATHER};
    static const int64_t sizes[] = {8, 16 * KIB, MIB};
    printf("\n%-15s%-18s%-18s%s\n", "algorithm for", format_quantity(sizes[0], QUANTITY_BYTES).text,
           format_quantity(sizes[1], QUANTITY_BYTES).text,
           format_quantity(sizes[2], QUANTITY_BYTES).text);
    for (int i = 0; i < COUNT_OF(ops); i++) {
        const char *names[COUNT_OF(sizes)];
        for (int s = 0; s < COUNT_OF(sizes); s++)
            names[s] = selector_choose(comm->selector, ops[i], sizes[s])->choice.algorithm->name;
        line(coll_op_name(ops[i]), "%-18s%-18s%s", names[0], names[1], names[2]);
    }
}

static int describe_job(void)
{
    coll_comm *comm = NULL;
    if (coll_comm_create(MPI_COMM_WORLD, &comm) != COLL_OK)
        return complain(EXIT_FAILURE, "%s", coll_last_error());
    struct findings found = {.oversubscribed = comm->endpoint.oversubscribed};
    share_reason(comm, shm_failure_reason(), found.failure_reason);
    share_reason(comm, read_disable_setting() == DISABLE_ON ? "COLL_DISABLE is on" : "",
                 found.disabled);
    count_domains(comm, &found);
    if (comm->rank == 0) {
        print_software(&found);
        print_ranks(&comm->selector->shape, &found);
        print_memory(&comm->selector->shape, &found);
        print_gpus();
        print_settings(comm);
        print_choices(comm);
    }
    coll_comm_free(comm);
    return EXIT_SUCCESS;
}

int run_info(int argc, char **argv)
{
    if (argc > 1)
        return complain(EXIT_USAGE, "unexpected argument '%s'", argv[1]);
    int ranks = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int status = has_foreign_launcher(ranks) ? complain(EXIT_FAILURE, "%s", coll_last_error())
                                                   : describe_job();
    MPI_Finalize();
    return status;
}
