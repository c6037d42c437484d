#include "select/preference.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <stdio.h>
#include <string.h>

static const char *const param_names[PARAM_COUNT] = {
    [PARAM_BETWEEN] = "between",   [PARAM_WITHIN] = "within",     [PARAM_NODE_RADIX] = "node-radix",
    [PARAM_NODE_HOP] = "node-hop", [PARAM_RADIX] = "radix",       [PARAM_DIMENSIONS] = "dimensions",
    [PARAM_TWISTED] = "twisted",   [PARAM_PAIRED] = "paired",     [PARAM_PIECES] = "pieces",
    [PARAM_LEADERS] = "leaders",   [PARAM_HALVINGS] = "halvings", [PARAM_HOP] = "hop",
    [PARAM_SEGMENT] = "segment",   [PARAM_WINDOW] = "window",
};

static enum quantity quantity_of(enum param param)
{
    return param == PARAM_SEGMENT ? QUANTITY_BYTES : QUANTITY_COUNT;
}

bool fits_param(const struct algorithm *algorithm, enum param param)
{
    return algorithm->roles & (param == PARAM_BETWEEN ? ROLE_BETWEEN_NODES : ROLE_WITHIN_NODE);
}

coll_status op_parse(const char *text, coll_op *op)
{
    char known[320] = "";
    for (int i = 0; i < OP_COUNT; i++) {
        if (same_name(text, coll_op_name(i))) {
            *op = i;
            return COLL_OK;
        }
        text_append(known, sizeof known, "%s%s", i ? ", " : "", coll_op_name(i));
    }
    return FAIL(COLL_ERR_ARGUMENT, "unknown operation '%s' (known: %s)", text, known);
}

/* `param` is the one that the algorithm must fit, or PARAM_COUNT for none. */
static coll_status find_algorithm(coll_op op, const char *name, enum param param, int *index)
{
    char known[320] = "";
    const struct algorithm *algorithm = NULL;
    for (int i = 0; (algorithm = algorithm_at(op, i)); i++) {
        if (param != PARAM_COUNT && !fits_param(algorithm, param))
            continue;
        if (same_name(name, algorithm->name)) {
            *index = i;
            return COLL_OK;
        }
        text_append(known, sizeof known, "%s%s", *known ? ", " : "", algorithm->name);
    }
    return FAIL(COLL_ERR_ARGUMENT, "unknown algorithm '%s' (known: %s)", name, known);
}

static coll_status parse_value(const struct algorithm *algorithm, enum param param,
                               const char *text, struct params *params)
{
    const struct param_range range = algorithm_param_range(algorithm, params, param);
    if (!range.most && algorithm->params[PARAM_BETWEEN].most)
        return FAIL(COLL_ERR_ARGUMENT, "it needs a %s= algorithm that has this parameter",
                    param_names[param >= PARAM_RADIX ? PARAM_BETWEEN : PARAM_WITHIN]);
    if (!range.most)
        return FAIL(COLL_ERR_ARGUMENT, "%s has no such parameter", algorithm->name);
    if (param <= PARAM_WITHIN) {
        int index = 0;
        const coll_status status = find_algorithm(COLL_OP_BCAST, text, param, &index);
        params->value[param] = index + 1;
        return status;
    }
    if (param == PARAM_TWISTED || param == PARAM_PAIRED) {
        bool on = false;
        if (!parse_switch(text, &on))
            return FAIL(COLL_ERR_ARGUMENT, "'%s' is not yes or no", text);
        params->value[param] = on ? PARAM_YES : PARAM_NO;
        return COLL_OK;
    }
    return parse_bounded(text, quantity_of(param), range.least, range.most, &params->value[param]);
}

static coll_status parse_params(const struct algorithm *algorithm, char *list,
                                struct params *params)
{
    const char *values[PARAM_COUNT] = {0};
    for (char *item; (item = strsep(&list, ","));) {
        const char *name = text_trim(strsep(&item, "="));
        if (!*name && !item)
            continue;
        int param = 0;
        while (param < PARAM_COUNT && !same_name(name, param_names[param]))
            param++;
        if (param == PARAM_COUNT)
            return FAIL(COLL_ERR_ARGUMENT, "unknown parameter '%s'", name);
        if (!item || values[param])
            return FAIL(COLL_ERR_ARGUMENT, "%s needs exactly one value", param_names[param]);
        values[param] = text_trim(item);
    }
    /* In the params' order, because the first two decide which others there are. */
    for (int param = 0; param < PARAM_COUNT; param++)
        if (values[param] && parse_value(algorithm, param, values[param], params) != COLL_OK)
            return FAIL(COLL_ERR_ARGUMENT, "%s: %s", param_names[param], coll_last_error());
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
    coll_status status = find_algorithm(op, name, PARAM_COUNT, &parsed.algorithm);
    if (status == COLL_OK)
        status = parse_params(algorithm_at(op, parsed.algorithm), rest, &parsed.pinned);
    if (status == COLL_OK)
        *preference = parsed;
    return status;
}

struct params_text params_format(const struct params *params)
{
    struct params_text result = {""};
    for (int param = 0; param < PARAM_COUNT; param++) {
        const int64_t value = params->value[param];
        if (!value)
            continue;
        const struct quantity_text number = format_quantity(value, quantity_of(param));
        const char *text = number.text;
        if (param <= PARAM_WITHIN)
            text = algorithm_in_param(params, param)->name;
        else if (param == PARAM_TWISTED || param == PARAM_PAIRED)
            text = value == PARAM_YES ? "yes" : "no";
        text_append(result.text, sizeof result.text, "%s%s=%s", *result.text ? "," : "",
                    param_names[param], text);
    }
    return result;
}
