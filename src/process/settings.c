#include "process/settings.h"

#include "base/text.h"
#include "net/watchdog.h"
#include "process/spelling.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_SHM_LIMIT (64 * MIB)
enum { DEFAULT_TRACE_LIMIT = 100000, MOST_TRACE_LIMIT = 1000000000 };

static struct local_settings local;
static struct policy process_policy;
static struct complaints process_complaints;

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

/* The file is emptied, so its name must show that it is meant. */
static bool read_json_path(const char *value, char path[PATH_MAX])
{
    char copy[PATH_MAX];
    const bool fits = snprintf(copy, sizeof copy, "%s", value) < PATH_MAX;
    const char *trimmed = text_trim(copy), *suffix = strrchr(trimmed, '.');
    if (fits && suffix && same_name(suffix, ".json"))
        text_append(path, PATH_MAX, "%s", trimmed);
    return *path;
}

static void read_outputs(struct output_settings *outputs)
{
    const char *report = variable("COLL_REPORT"), *trace = variable("COLL_TRACE");
    const char *limit = variable("COLL_TRACE_LIMIT");
    bool prints = false, traces = true;
    const bool every_rank = report && same_name(report, "all");
    if (report && !every_rank && !parse_switch(report, &prints) &&
        !read_json_path(report, outputs->report_path)) {
        error_describe("'%.300s' is not 1, 0, all or a path that ends in .json", report);
        complain("COLL_REPORT", "it is ignored");
    }
    outputs->table = every_rank                          ? REPORT_EVERY_RANK
                     : prints || process_policy.compares ? REPORT_FIRST_RANK
                                                         : REPORT_NONE;

    const bool is_off = !trace || (parse_switch(trace, &traces) && !traces);
    if (!is_off && !read_json_path(trace, outputs->trace_path)) {
        error_describe("'%.300s' is not a path that ends in .json", trace);
        complain("COLL_TRACE", "it is ignored");
    }
    outputs->trace_limit = DEFAULT_TRACE_LIMIT;
    if (limit &&
        parse_bounded(limit, QUANTITY_COUNT, 1, MOST_TRACE_LIMIT, &outputs->trace_limit) != COLL_OK)
        complain("COLL_TRACE_LIMIT", "it is ignored");
}

static void read_local(void)
{
    find_misspelt_settings(complain_of_spelling);
    local.disable = read_disable_setting();
    read_timeout();
    process_policy.checks_calls = read_switch("COLL_CHECK", false);
    local.forces_algorithm = process_policy.checks_calls || watchdog_is_on();
    process_policy.compares = read_switch("COLL_COMPARE", false);
    process_policy.reproducible = read_switch("COLL_REPRODUCIBLE", false);
    local.fingerprint =
        process_policy.checks_calls + 2 * process_policy.compares + 4 * process_policy.reproducible;
    read_outputs(&local.outputs);

    local.serves_alloc_mem = read_switch("COLL_ALLOC_MEM", false);
    const char *limit = variable("COLL_SHM_LIMIT");
    local.has_no_unknown_devices = read_switch("COLL_HOST_ONLY", false);
    /* valgrind does not see what another process writes, and would take it for uninitialised. */
    const char *preloaded = variable("LD_PRELOAD");
    local.shm.single_copy =
        read_switch("COLL_SINGLE_COPY", !preloaded || !strstr(preloaded, "/vgpreload_core"));
    local.shm.process_bytes = DEFAULT_SHM_LIMIT;
    if (limit && parse_quantity(limit, QUANTITY_BYTES, &local.shm.process_bytes) != COLL_OK)
        complain("COLL_SHM_LIMIT", "it is ignored");

    for (int op = 0; op < OP_COUNT; op++) {
        const char *forced = variable(operations[op].variable);
        struct preference *preference = &process_policy.forced[op];
        if (forced && preference_parse(op, forced, preference) != COLL_OK)
            complain(operations[op].variable, "the model chooses");
        local.forces_algorithm |= forced != NULL;
        local.fingerprint =
            text_hash(local.fingerprint,
                      preference->given ? coll_algorithm_name(op, preference->algorithm) : "");
        local.fingerprint = text_hash(local.fingerprint, params_format(&preference->pinned).text);
    }
    const char *gpu = variable("COLL_GPU");
    if (gpu && gpu_path_parse(gpu, &process_policy.gpu_path) != COLL_OK)
        complain("COLL_GPU", "the model chooses");
    local.forces_algorithm |= process_policy.gpu_path != GPU_AUTO;
    local.reproducible = process_policy.reproducible;
    local.fingerprint = text_hash(local.fingerprint, gpu_path_name(process_policy.gpu_path));
    const char *profile = variable("COLL_PROFILE"), *torus = variable("COLL_TORUS");
    local.fingerprint = text_hash(local.fingerprint, profile ? profile : "");
    local.fingerprint = text_hash(local.fingerprint, torus ? torus : "");
    local.has_any = local.forces_algorithm || process_policy.compares ||
                    process_policy.reproducible || profile || torus || process_complaints.count;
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
