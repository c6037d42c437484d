/* Quantities, names and algorithms with parameters, as people type them. */
#include "support/common.h"

#include "base/text.h"
#include "base/units.h"

struct reading {
    enum quantity kind;
    const char *text;
    int64_t value;
};

Test(units, are_read_exactly)
{
    static const struct reading readings[] = {
        {QUANTITY_COUNT, " +12 ", 12},         {QUANTITY_COUNT, "9223372036854775807", INT64_MAX},
        {QUANTITY_BYTES, "64k", 65536},        {QUANTITY_BYTES, "64 kib", 65536},
        {QUANTITY_BYTES, "1.5M", 3 << 19},     {QUANTITY_BYTES, ".5 TB", 512 * GIB},
        {QUANTITY_TIME, "1.5US", 1500000},     {QUANTITY_TIME, "2 \xc2\xb5s", 2000000},
        {QUANTITY_RATE, "8 GB/s", 8000000000}, {QUANTITY_RATE, "8 Gb/s", 1000000000},
        {QUANTITY_RATE, "8 GBps", 8000000000}, {QUANTITY_RATE, "400mbit", 50000000}};
    FOR_EACH (struct reading, reading, readings) {
        int64_t value = 0;
        cr_assert_eq(parse_quantity(reading->text, reading->kind, &value), COLL_OK, "%s",
                     reading->text);
        cr_assert_eq(value, reading->value, "%s", reading->text);
    }
}

Test(units, are_not_guessed)
{
    static const char *const texts[] = {"",
                                        "k",
                                        "-1",
                                        "1.5",
                                        "1,5k",
                                        "1e3",
                                        "0x10",
                                        "1 2",
                                        "9223372036854775808",
                                        "9000000000T",
                                        "100 gb/s",
                                        "100 GB/S",
                                        "1 kb/s",
                                        "1 Gib/s"};
    int64_t value = 7;
    FOR_EACH (const char *, text, texts)
        for (int kind = QUANTITY_COUNT; kind <= QUANTITY_RATE; kind++)
            assert_rejected(parse_quantity(*text, kind, &value), *text);
    assert_rejected(parse_bounded("3k", QUANTITY_BYTES, 1, 2048, &value), "outside 1B..2KiB");
    cr_assert_eq(value, 7);
}

Test(units, are_read_back_as_printed)
{
    uint64_t random = 1;
    for (int i = 0; i < 4000; i++) {
        const enum quantity kind = i % 4;
        const int64_t value = random_below(&random, 1 << 20) << random_int(&random, 42);
        int64_t read = -1;
        cr_assert_eq(parse_quantity(format_quantity(value, kind).text, kind, &read), COLL_OK);
        cr_assert_leq(llabs(read - value), kind <= QUANTITY_BYTES ? 0 : value / 1000);
    }
}

Test(text, is_trimmed_compared_and_cut_off)
{
    cr_assert_str_eq(text_trim((char[]){"\t 'a b'\r\n"}), "a b");
    cr_assert_str_eq(text_trim((char[]){"'a\""}), "'a\"");
    cr_assert(same_name("Double_Tree", "double-tree") && !same_name("double", "double-tree"));
    bool on = false;
    cr_assert(parse_switch("YES", &on) && on);
    cr_assert(parse_switch("off", &on) && !on);
    cr_assert_not(parse_switch("2", &on));
    char buffer[6] = "ab";
    text_append(buffer, sizeof buffer, "%d", 12345);
    cr_assert_str_eq(buffer, "ab123");
}

Test(preference, names_every_algorithm)
{
    for (coll_op op = 0; coll_op_name(op); op++) {
        cr_assert(!preference_of(op, " Auto ").given && !preference_of(op, "").given);
        for (int i = 0; algorithm_at(op, i); i++) {
            const struct preference read = preference_of(op, coll_algorithm_name(op, i));
            cr_assert(read.given && read.algorithm == i);
        }
    }
}

Test(preference, takes_parameters_in_any_order_and_case)
{
    const struct preference read =
        preference_of(COLL_OP_BCAST, "Two_Level: segment = 64k, RADIX=4, between=knomial,");
    cr_assert_str_eq(params_format(&read.pinned).text, "between=knomial,radix=4,segment=64KiB");
}

Test(preference, says_what_is_wrong)
{
    static const char *const faults[][2] = {
        {"nomial", "unknown algorithm 'nomial' (known: "},
        {"knomial:radx=2", "unknown parameter 'radx'"},
        {"knomial:radix", "exactly one value"},
        {"knomial:radix=2,radix=3", "exactly one value"},
        {"knomial:radix=1", "radix: '1' is outside"},
        {"chain:radix=2", "chain has no such parameter"},
        {"two-level:radix=2", "needs a between="},
        {"two-level:between=two-level", "between: unknown algorithm"}};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        struct preference read;
        assert_rejected(preference_parse(COLL_OP_BCAST, faults[i][0], &read), faults[i][1]);
        cr_assert_not(read.given);
    }
}
