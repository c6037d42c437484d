#include "select/preference.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <stdio.h>
#include <string.h>

static const char *const knob_names[KNOB_COUNT] = {
    [KNOB_BETWEEN] = "between",   [KNOB_WITHIN] = "within",   [KNOB_NODE_RADIX] = "node-radix",
    [KNOB_NODE_HOP] = "node-hop", [KNOB_RADIX] = "radix",     [KNOB_DIMENSIONS] = "dimensions",
    [KNOB_TWISTED] = "twisted",   [KNOB_PIECES] = "pieces",   [KNOB_LEADERS] = "leaders",
    [KNOB_HOP] = "hop",           [KNOB_SEGMENT] = "segment", [KNOB_WINDOW] = "window",
};

static enum quantity quantity_of(enum knob knob)
{
    return knob == KNOB_SEGMENT ? QUANTITY_BYTES : QUANTITY_COUNT;
}

bool fits_knob(const struct algorithm *algorithm, enum knob knob)
{
    return algorithm->roles & (knob == KNOB_BETWEEN ? ROLE_BETWEEN_NODES : ROLE_WITHIN_NODE);
}

coll_status op_parse(const char *text, coll_op *op)
{
    char known[128] = "";
    for (int i = 0; i < OP_COUNT; i++) {
        if (same_name(text, coll_op_name(i))) {
            *op = i;
            return COLL_OK;
        }
        text_append(known, sizeof known, "%s%s", i ? ", " : "", coll_op_name(i));
    }
    return FAIL(COLL_ERR_ARGUMENT, "unknown operation '%s' (known: %s)", text, known);
}

/* `knob` is the one that the algorithm must fit, or KNOB_COUNT for none. */
static coll_status find_algorithm(coll_op op, const char *name, enum knob knob, int *index)
{
    char known[320] = "";
    const struct algorithm *algorithm = NULL;
    for (int i = 0; (algorithm = algorithm_at(op, i)); i++) {
        if (knob != KNOB_COUNT && !fits_knob(algorithm, knob))
            continue;
        if (same_name(name, algorithm->name)) {
            *index = i;
            return COLL_OK;
        }
        text_append(known, sizeof known, "%s%s", *known ? ", " : "", algorithm->name);
    }
    return FAIL(COLL_ERR_ARGUMENT, "unknown algorithm '%s' (known: %s)", name, known);
}

static coll_status parse_value(const struct algorithm *algorithm, enum knob knob, const char *text,
                               struct knobs *knobs)
{
    const struct knob_range range = algorithm_knob_range(algorithm, knobs, knob);
    if (!range.most && algorithm->knobs[KNOB_BETWEEN].most)
        return FAIL(COLL_ERR_ARGUMENT, "it needs a %s= algorithm that has this parameter",
                    knob_names[knob >= KNOB_RADIX ? KNOB_BETWEEN : KNOB_WITHIN]);
    if (!range.most)
        return FAIL(COLL_ERR_ARGUMENT, "%s has no such parameter", algorithm->name);
    if (knob <= KNOB_WITHIN) {
        int index = 0;
        const coll_status status = find_algorithm(COLL_OP_BCAST, text, knob, &index);
        knobs->value[knob] = index + 1;
        return status;
    }
    if (knob == KNOB_TWISTED) {
        bool on = false;
        if (!parse_switch(text, &on))
            return FAIL(COLL_ERR_ARGUMENT, "'%s' is not yes or no", text);
        knobs->value[knob] = on ? KNOB_YES : KNOB_NO;
        return COLL_OK;
    }
    return parse_bounded(text, quantity_of(knob), range.least, range.most, &knobs->value[knob]);
}

static coll_status parse_knobs(const struct algorithm *algorithm, char *list, struct knobs *knobs)
{
    const char *values[KNOB_COUNT] = {0};
    for (char *item; (item = strsep(&list, ","));) {
        const char *name = text_trim(strsep(&item, "="));
        if (!*name && !item)
            continue;
        int knob = 0;
        while (knob < KNOB_COUNT && !same_name(name, knob_names[knob]))
            knob++;
        if (knob == KNOB_COUNT)
            return FAIL(COLL_ERR_ARGUMENT, "unknown parameter '%s'", name);
        if (!item || values[knob])
            return FAIL(COLL_ERR_ARGUMENT, "%s needs exactly one value", knob_names[knob]);
        values[knob] = text_trim(item);
    }
    /* In the knobs' order, because the first two decide which others there are. */
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (values[knob] && parse_value(algorithm, knob, values[knob], knobs) != COLL_OK)
            return FAIL(COLL_ERR_ARGUMENT, "%s: %s", knob_names[knob], coll_last_error());
    return COLL_OK;
}

coll_status preference_parse(coll_op op, const char *text, struct preference *preference)
{
    char copy[256];
    *preference = (struct preference){0};
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy)
        return FAIL(COLL_ERR_ARGUMENT, "the algorithm is longer than %zu characters",
                    sizeof copy - 1);
    char *rest = text_trim(copy);
    const char *name = text_trim(strsep(&rest, ":"));
    if (!rest && (!*name || same_name(name, "auto")))
        return COLL_OK;

    struct preference parsed = {.given = true};
    coll_status status = find_algorithm(op, name, KNOB_COUNT, &parsed.algorithm);
    if (status == COLL_OK)
        status = parse_knobs(algorithm_at(op, parsed.algorithm), rest, &parsed.pinned);
    if (status == COLL_OK)
        *preference = parsed;
    return status;
}

struct knobs_text knobs_format(const struct knobs *knobs)
{
    struct knobs_text result = {""};
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        const int64_t value = knobs->value[knob];
        if (!value)
            continue;
        const struct quantity_text number = format_quantity(value, quantity_of(knob));
        const char *text = number.text;
        if (knob <= KNOB_WITHIN)
            text = algorithm_in_knob(knobs, knob)->name;
        else if (knob == KNOB_TWISTED)
            text = value == KNOB_YES ? "yes" : "no";
        text_append(result.text, sizeof result.text, "%s%s=%s", *result.text ? "," : "",
                    knob_names[knob], text);
    }
    return result;
}
