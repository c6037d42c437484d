#include "core/settings.h"

#include "base/text.h"
#include "core/spelling.h"
#include "net/watchdog.h"

#include <pthread.h>
#include <stdlib.h>

#define DEFAULT_SHM_LIMIT (64 * MIB)

static struct local_settings local;
static struct policy process_policy;
static struct complaints process_complaints;

const char *forcing_variable(coll_op op)
{
    static const char *const names[OP_COUNT] = {"COLL_BCAST",    "COLL_ALLTOALL",  "COLL_ALLTOALLV",
                                                "COLL_EXCHANGE", "COLL_ALLGATHER", "COLL_MULTICAST",
                                                "COLL_BARRIER"};
    return names[op];
}

/* NULL if it is unset or blank. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && !same_name(value, "") ? value : NULL;
}

static void complain(const char *name, const char *consequence)
{
    if (process_complaints.count < MAX_COMPLAINTS)
        text_append(process_complaints.text[process_complaints.count++], ERROR_TEXT_SIZE,
                    "%s: %s; %s", name, coll_last_error(), consequence);
}

static bool read_switch(const char *name, bool preset)
{
    const char *value = variable(name);
    if (value && !parse_switch(value, &preset)) {
        error_describe("'%s' is not 1 or 0", value);
        complain(name, "it is ignored");
    }
    return preset;
}

static void complain_of_spelling(const char *name, const char *nearest)
{
    error_describe("there is no such setting");
    char advice[64] = "";
    text_append(advice, sizeof advice, "did you mean %s?", nearest);
    complain(name, advice);
}

/* A bare number is in seconds. */
static void read_timeout(void)
{
    const char *value = variable("COLL_TIMEOUT");
    char in_seconds[64] = "";
    int64_t limit = 0;
    if (!value)
        return;
    text_append(in_seconds, sizeof in_seconds, "%s s", value);
    if (parse_quantity(in_seconds, QUANTITY_TIME, &limit) != COLL_OK &&
        parse_quantity(value, QUANTITY_TIME, &limit) != COLL_OK)
        complain("COLL_TIMEOUT", "it is ignored");
    watchdog_limit = limit;
}

static void read_local(void)
{
    find_misspelt_settings(complain_of_spelling);
    read_timeout();
    process_policy.checks_calls = read_switch("COLL_CHECK", false);
    local.forces_algorithm = process_policy.checks_calls || watchdog_is_on();
    local.fingerprint = process_policy.checks_calls;

    const char *report = variable("COLL_REPORT"), *limit = variable("COLL_SHM_LIMIT");
    if (report && same_name(report, "all"))
        local.report = REPORT_EVERY_RANK;
    else
        local.report = read_switch("COLL_REPORT", false) ? REPORT_FIRST_RANK : REPORT_NONE;
    local.shm.single_copy = read_switch("COLL_SINGLE_COPY", true);
    local.shm.process_bytes = DEFAULT_SHM_LIMIT;
    if (limit && parse_quantity(limit, QUANTITY_BYTES, &local.shm.process_bytes) != COLL_OK)
        complain("COLL_SHM_LIMIT", "it is ignored");

    for (int op = 0; op < OP_COUNT; op++) {
        const char *forced = variable(forcing_variable(op));
        struct preference *preference = &process_policy.forced[op];
        if (forced && preference_parse(op, forced, preference) != COLL_OK)
            complain(forcing_variable(op), "the model chooses");
        local.forces_algorithm |= forced != NULL;
        local.fingerprint =
            text_hash(local.fingerprint,
                      preference->given ? coll_algorithm_name(op, preference->algorithm) : "");
        local.fingerprint = text_hash(local.fingerprint, knobs_format(&preference->pinned).text);
    }
    const char *profile = variable("COLL_PROFILE"), *torus = variable("COLL_TORUS");
    local.fingerprint = text_hash(local.fingerprint, profile ? profile : "");
    local.fingerprint = text_hash(local.fingerprint, torus ? torus : "");
}

const struct local_settings *local_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_local);
    return &local;
}

static void read_machine(void)
{
    const char *path = variable("COLL_PROFILE"), *torus = variable("COLL_TORUS");
    coll_profile *profile = &process_policy.profile;
    profile->machine = default_machine;
    if (path && profile_read(path, profile) != COLL_OK)
        complain("COLL_PROFILE", "using the built-in profile");
    if (torus && torus_parse(torus, &profile->machine.torus) != COLL_OK)
        complain("COLL_TORUS", "it is ignored");
}

void settings_policy(struct policy *policy, struct complaints *complaints)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    local_settings();
    pthread_once(&once, read_machine);
    *policy = process_policy;
    *complaints = process_complaints;
}
