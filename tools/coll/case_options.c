#include "coll/case_options.h"

#include "base/error.h"
#include "base/text.h"
#include "select/profile.h"

bool read_count(const char *name, int least, int *count)
{
    int64_t value = 0;
    const bool good = option_value(name, QUANTITY_COUNT, least, MAX_CASE_RANKS, &value);
    *count = (int)value;
    return good;
}

static bool read_placement(enum placement *placement)
{
    for (*placement = 0; *placement < PLACEMENT_COUNT; ++*placement)
        if (same_name(optarg, placement_names[*placement]))
            return true;
    return FAIL(false, "--placement: '%s' is not blocks, cyclic, ragged or shuffled", optarg);
}

bool read_case_option(int letter, struct check_case *test)
{
    switch (letter) {
    case 'n':
        return read_count("ranks", 1, &test->ranks);
    case 'r':
        return read_count("root", 0, &test->root);
    case 'b':
        return option_value("bytes", QUANTITY_BYTES, 1, 1024 * GIB, &test->bytes);
    case 'p':
        return read_count("ranks-per-node", 1, &test->per_node);
    case 'l':
        return read_placement(&test->placement);
    default:
        return letter == 't' && torus_parse(optarg, &test->torus) == COLL_OK;
    }
}

bool has_valid_root(const struct check_case *test)
{
    return test->root < test->ranks || FAIL(false, "--root %d is not one of the ranks", test->root);
}
