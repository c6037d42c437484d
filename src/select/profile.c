/* The fields of a profile and their defaults. */
#include "select/profile.h"

#include "base/error.h"
#include "base/text.h"
#include "topo/tree.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define NS INT64_C(1000)
#define MB_PER_S INT64_C(1000000)

const struct machine default_machine = {
    .network = {.latency = 1000 * NS,
                .overhead = 250 * NS,
                .eager_copy = 10000 * MB_PER_S,
                .eager_limit = 8 * KIB,
                .rendezvous_latency = 3000 * NS,
                .rendezvous_overhead = 250 * NS,
                .bandwidth = 12500 * MB_PER_S,
                .node_bandwidth = 12500 * MB_PER_S,
                .window = 64},
    .node = {.latency = 200 * NS,
             .overhead = 150 * NS,
             .eager_copy = 10000 * MB_PER_S,
             .eager_limit = 8 * KIB,
             .rendezvous_latency = 3000 * NS,
             .rendezvous_overhead = 250 * NS,
             .bandwidth = 6000 * MB_PER_S,
             .node_bandwidth = 200000 * MB_PER_S,
             .window = 64},
    .shm = {.latency = 150 * NS,
            .inline_bandwidth = 4000 * MB_PER_S,
            .pipeline_latency = 400 * NS,
            .pipeline_bandwidth = 9000 * MB_PER_S,
            .single_copy_latency = 3000 * NS,
            .single_copy_bandwidth = 6500 * MB_PER_S},
    /* Assumed, for a data-centre GPU on PCIe 4. */
    .gpu = {.copy_latency = 8000 * NS,
            .host_bandwidth = 20000 * MB_PER_S,
            .device_bandwidth = 500000 * MB_PER_S,
            .peer_bandwidth = 100000 * MB_PER_S,
            .nccl_latency = 15000 * NS,
            .nccl_set_up = 1000000000 * (int64_t)NS,
            .segment = 2 * MIB},
    .copy_overhead = 2 * NS,
    .copy_bandwidth = 10000 * MB_PER_S,
    .combine_bandwidth = 20000 * MB_PER_S,
    .torus_hop = 100 * NS,
};

#define FIELD(section, key, kind, member, meaning)                               \
    {                                                                            \
        section, key, QUANTITY_##kind, offsetof(struct machine, member), meaning \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses): `link` begins a member designator */
#define LINK_FIELDS(link)                                                                         \
    FIELD(#link, "latency", TIME, link.latency, "an eager message's flight"),                     \
        FIELD(#link, "overhead", TIME, link.overhead, "each end's time for it"),                  \
        FIELD(#link, "eager-copy", RATE, link.eager_copy, "each end's copy of its bytes"),        \
        FIELD(#link, "eager-limit", BYTES, link.eager_limit, "the least rendezvous message"),     \
        FIELD(#link, "rendezvous-latency", TIME, link.rendezvous_latency, "with the handshake"),  \
        FIELD(#link, "rendezvous-overhead", TIME, link.rendezvous_overhead, "each end's time"),   \
        FIELD(#link, "bandwidth", RATE, link.bandwidth, "of one message"),                        \
        FIELD(#link, "node-bandwidth", RATE, link.node_bandwidth, "of all of a node's messages"), \
        FIELD(#link, "window", COUNT, link.window, "peers to exchange with at once")
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct profile_field fields[] = {
    LINK_FIELDS(network),
    LINK_FIELDS(node),
    FIELD("shared-memory", "latency", TIME, shm.latency, "a cache line from core to core"),
    FIELD("shared-memory", "inline-bandwidth", RATE, shm.inline_bandwidth, "through such lines"),
    FIELD("shared-memory", "pipeline-latency", TIME, shm.pipeline_latency, "through a ring"),
    FIELD("shared-memory", "pipeline-bandwidth", RATE, shm.pipeline_bandwidth, "in and out"),
    FIELD("shared-memory", "single-copy-latency", TIME, shm.single_copy_latency, "the kernel's"),
    FIELD("shared-memory", "single-copy-bandwidth", RATE, shm.single_copy_bandwidth, "one core's"),
    FIELD("copy", "overhead", TIME, copy_overhead, "of each memcpy"),
    FIELD("copy", "bandwidth", RATE, copy_bandwidth, "of memcpy"),
    FIELD("copy", "sum-bandwidth", RATE, combine_bandwidth, "of each operand of a sum"),
    FIELD("gpu", "copy-latency", TIME, gpu.copy_latency,
          "of each copy; no [gpu] value is measured"),
    FIELD("gpu", "host-bandwidth", RATE, gpu.host_bandwidth, "to or from pinned memory"),
    FIELD("gpu", "device-bandwidth", RATE, gpu.device_bandwidth, "within one GPU"),
    FIELD("gpu", "peer-bandwidth", RATE, gpu.peer_bandwidth, "between a node's GPUs"),
    FIELD("gpu", "nccl-latency", TIME, gpu.nccl_latency, "of one of NCCL's calls"),
    FIELD("gpu", "nccl-set-up", TIME, gpu.nccl_set_up, "of one of its communicators"),
    FIELD("gpu", "segment", BYTES, gpu.segment, "what staging moves at a time"),
    FIELD("torus", "hop", TIME, torus_hop, "the latency of each link after the first"),
};

const struct profile_field *profile_field_at(int index)
{
    return index < COUNT_OF(fields) ? &fields[index] : NULL;
}

struct interval field_limits(const struct profile_field *field)
{
    static const struct interval limits[] = {
        [QUANTITY_COUNT] = {1, MAX_PEER_WINDOW},
        [QUANTITY_BYTES] = {0, GIB},
        [QUANTITY_TIME] = {0, INT64_C(10000000000) * NS},
        [QUANTITY_RATE] = {1000, 1000000000 * MB_PER_S},
    };
    return limits[field->kind];
}

coll_status torus_parse(const char *text, struct grid *torus)
{
    char copy[128];
    struct grid parsed = {.size = 1};
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy)
        return FAIL(COLL_ERR_ARGUMENT, "the shape is longer than %zu characters", sizeof copy - 1);
    char *rest = text_trim(copy);
    if (!*rest || same_name(rest, "none"))
        rest = NULL;
    for (const char *item; (item = strsep(&rest, "xX*,"));) {
        int64_t extent = 0;
        if (parse_bounded(item, QUANTITY_COUNT, 1, INT_MAX, &extent) != COLL_OK)
            return FAIL(COLL_ERR_ARGUMENT, "'%s' is not a shape such as 8x8x4", text);
        if (extent == 1)
            continue;
        if (parsed.dimensions == TORUS_MAX_DIMENSIONS || extent > INT_MAX / parsed.size)
            return FAIL(COLL_ERR_ARGUMENT, "'%s' has over %d dimensions or over %d nodes", text,
                        TORUS_MAX_DIMENSIONS, INT_MAX);
        parsed.extent[parsed.dimensions++] = (int)extent;
        parsed.size *= (int)extent;
    }
    *torus = parsed;
    return COLL_OK;
}

coll_status coll_profile_load(const char *path, coll_profile **profile)
{
    if (!path || !profile)
        return FAIL(COLL_ERR_ARGUMENT, "the path or the pointer for the profile is null");
    *profile = malloc(sizeof **profile);
    if (!*profile)
        return OUT_OF_MEMORY("a profile");
    const coll_status status = profile_read(path, *profile);
    if (status != COLL_OK) {
        free(*profile);
        *profile = NULL;
    }
    return status;
}

void coll_profile_free(coll_profile *profile)
{
    free(profile);
}
