#include "support/common.h"
#include "support/profile_text.h"

#include "base/text.h"

#define RULE "[rule]\noperation = bcast\nalgorithm = chain\n"

static coll_profile profile, again;

static void assert_interval(struct interval interval, int64_t least, int64_t most)
{
    cr_assert(interval.least == least && interval.most == most, "%" PRId64 "..%" PRId64,
              interval.least, interval.most);
}

static void assert_is_frozen_sample(const coll_profile *read)
{
    const int64_t ns = 1000, mb = 1000000;
    const struct link network = {1100 * ns, 210 * ns,   8000 * mb,  12 * KIB, 3300 * ns,
                                 270 * ns,  25000 * mb, 50000 * mb, 32};
    const struct link node = {190 * ns, 140 * ns,  9000 * mb,   4 * KIB, 2500 * ns,
                              230 * ns, 7000 * mb, 150000 * mb, 16};
    const struct shared_memory shm = {95 * ns,   3500 * mb, 310 * ns,
                                      8500 * mb, 2200 * ns, 5500 * mb};
    const struct machine *machine = &read->machine;
    cr_assert_arr_eq(&machine->network, &network, sizeof network);
    cr_assert_arr_eq(&machine->node, &node, sizeof node);
    cr_assert_arr_eq(&machine->shm, &shm, sizeof shm);
    cr_assert(machine->copy_overhead == 3 * ns && machine->copy_bandwidth == 11000 * mb);
    cr_assert(machine->torus_hop == 80 * ns && machine->torus.size == 64);
    cr_assert_arr_eq(machine->torus.extent, ((int[]){8, 4, 2}), 3 * sizeof(int));

    const struct rule *first = &read->rules[0], *second = &read->rules[1];
    cr_assert(read->rule_count == 2 && !first->measured && second->measured);
    cr_assert(first->op == COLL_OP_BCAST && second->op == COLL_OP_ALLTOALL);
    assert_interval(first->bytes, 64 * KIB, MIB);
    assert_interval(first->ranks, 16, INT64_MAX);
    assert_interval(first->nodes, 0, 128);
    assert_interval(second->bytes, 8, 8);
    cr_assert_str_eq(coll_algorithm_name(first->op, first->preference.algorithm), "knomial");
    cr_assert_str_eq(params_format(&first->preference.pinned).text, "radix=4,segment=32KiB");
    cr_assert_str_eq(coll_algorithm_name(second->op, second->preference.algorithm), "native");
}

Test(profile, opens_format_version_1_whole_and_writes_it_back)
{
    cr_assert_eq(profile_read(FIXTURES "/profile-v1.ini", &profile), COLL_OK, "%s",
                 coll_last_error());
    assert_is_frozen_sample(&profile);
    char *text = profile_as_text(&profile);
    read_good_profile(text, &again);
    assert_is_frozen_sample(&again);
    free(text);
}

Test(profile, every_field_survives_a_round_trip_at_its_limits)
{
    const struct profile_field *field = NULL;
    for (int i = 0; (field = profile_field_at(i / 2)); i++) {
        const int64_t value = i % 2 ? field_limits(field).most : field_limits(field).least;
        profile.machine = default_machine;
        *field_in(&profile.machine, field) = value;
        char *text = profile_as_text(&profile);
        read_good_profile(text, &again);
        cr_assert_eq(*field_in(&again.machine, field), value, "%s", field->key);
        free(text);
    }
}

Test(profile, reads_files_as_people_type_them)
{
    static const char *const texts[] = {
        HEADER "[node]\neager-limit = 64KiB",
        HEADER "[node]\neager-limit =\xc2\xa0 64\xc2\xa0k\n",
        "; mine\r[profile]\rversion = 1\r[node]\reager-limit = 64k\r",
        "[PROFILE]\nVersion=1\n[Node]\nEAGER_LIMIT=64K\n",
        "[profile]\r\nversion = 1\r\n\r\n[node]\r\neager limit = 64 kB\r\n",
        "\xef\xbb\xbf" HEADER "[node]\neager-limit: 65536\n",
        "\xef\xbb\xbf  # mine\n" HEADER "[node] ; see [1]: x\neager-limit = \"64k\"# why\n",
        "  [ node ]  \n\twindow = 3\n\t\teager-limit\t=\t64k \n" HEADER};
    FOR_EACH (const char *, text, texts) {
        read_good_profile(*text, &profile);
        cr_assert_eq(profile.machine.node.eager_limit, 65536, "%s", *text);
        cr_assert_arr_eq(&profile.machine.network, &default_machine.network, sizeof(struct link));
    }
}

Test(profile, reads_every_form_of_range)
{
    read_good_profile(
        HEADER RULE "bytes = 1k - 2k\nranks = ANY\nnodes = 3-\n" RULE "bytes = 4 .. 5\n", &profile);
    assert_interval(profile.rules[0].bytes, KIB, 2 * KIB);
    assert_interval(profile.rules[0].ranks, 0, INT64_MAX);
    assert_interval(profile.rules[0].nodes, 3, INT64_MAX);
    assert_interval(profile.rules[1].bytes, 4, 5);
}

static void assert_fault(const char *bytes, size_t size, int line, const char *cause)
{
    char place[64];
    cr_assert_eq(read_profile_bytes(bytes, size, &profile), COLL_ERR_FILE, "%s", bytes);
    snprintf(place, sizeof place, line ? "%s:%d: " : "%s: ", profile_path, line);
    cr_assert(strstr(coll_last_error(), place) == coll_last_error(), "%s, not line %d",
              coll_last_error(), line);
    assert_contains(coll_last_error(), cause);
    cr_assert_eq(profile.rule_count, 0);
    cr_assert_arr_eq(&profile.machine.node, &default_machine.node, sizeof(struct link));
}

Test(profile, names_the_first_fault_and_keeps_the_defaults)
{
    static const struct fault {
        const char *text;
        int line;
        const char *cause;
    } faults[] = {
        {"", 1, "needs [profile]"},
        {"version = 1\n", 1, "before any [section]"},
        {"[profile]\nversion = 2\n", 2, "reads version 1, not 2"},
        {HEADER "[node]\nwindow = 2\nwindow = 3\n", 5, "already set on line 4"},
        {HEADER "[node]\nlatncy = 1 us\nrubbish\n", 4, "latncy: no such key in section [node]"},
        {HEADER "[node]\nrubbish\nlatncy = 1 us\n", 4, "expected [section] or key = value"},
        {HEADER "[node\n", 3, "expected [section]"},
        {HEADER "[node] window = 2\n", 3, "a line of its own"},
        {HEADER "[node]\nlatency = 5\n", 4, "'5' is not a time"},
        {HEADER "[node]\nbandwidth = 0 GB/s\n", 4, "is outside"},
        {HEADER "[torus]\nshape = 8x0\n", 4, "not a shape"},
        {HEADER "[torus]\nshape = 2x2x2x2x2x2x2\n", 4, "over 6 dimensions"},
        {HEADER "[torus]\nshape = 65536x65536\n", 4, "over 2147483647 nodes"},
        {HEADER "[rule]\noperation = bcast\n" RULE, 3, "needs an operation and an algorithm"},
        {HEADER "[rule]\nalgorithm = bruck\noperation = bcast\n", 4, "unknown algorithm 'bruck'"},
        {HEADER "[rule]\noperation = bcst\n", 4, "unknown operation 'bcst'"},
        {HEADER RULE "bytes = 2k..1k\n", 6, "is empty"},
        {HEADER RULE "ranks = -4\n", 6, "not a whole number"},
        {HEADER RULE "measured = maybe\n", 6, "not yes or no"},
        {HEADER RULE "size = 4\n", 6, "no such key in section [rule]"}};
    FOR_EACH (struct fault, fault, faults)
        assert_fault(fault->text, strlen(fault->text), fault->line, fault->cause);
    assert_fault("\xff\xfe[\0p\0", 6, 1, "not UTF-8");
    cr_assert_eq(profile_read(FIXTURES "/absent.ini", &profile), COLL_ERR_FILE);
    assert_contains(coll_last_error(), "absent.ini: No such file");
    cr_assert_eq(profile_read(FIXTURES, &profile), COLL_ERR_FILE);
    assert_contains(coll_last_error(), "Is a directory");
}

Test(profile, has_limits_on_rules_lines_and_size)
{
    static char text[PROFILE_MAX_BYTES + 2] = HEADER;
    for (int i = 0; i < PROFILE_MAX_RULES; i++)
        text_append(text, sizeof text, RULE);
    read_good_profile(text, &profile);
    cr_assert_eq(profile.rule_count, PROFILE_MAX_RULES);
    text_append(text, sizeof text, RULE);
    assert_fault(text, strlen(text), 4 + 3 * PROFILE_MAX_RULES, "at most 128 rules");

    const size_t start = strlen(HEADER);
    memset(text + start, 'x', PROFILE_MAX_BYTES + 1 - start);
    assert_fault(text, 400, 3, "characters long");
    text[start] = ';';
    cr_assert_eq(read_profile_bytes(text, PROFILE_MAX_BYTES, &profile), COLL_OK);
    assert_fault(text, PROFILE_MAX_BYTES + 1, 0, "at most 1 MiB");
}
