#include "select/profile.h"

#include <string.h>

static void write_interval(FILE *file, const char *key, struct interval interval,
                           enum quantity kind)
{
    if (interval.least == 0 && interval.most == INT64_MAX)
        return;
    fprintf(file, "%s = %s", key, interval.least ? format_quantity(interval.least, kind).text : "");
    if (interval.most != interval.least || !interval.least)
        fprintf(file, "..%s",
                interval.most < INT64_MAX ? format_quantity(interval.most, kind).text : "");
    fputc('\n', file);
}

static void write_rule(FILE *file, const struct rule *rule)
{
    const struct preference *preference = &rule->preference;
    const struct params_text params = params_format(&preference->pinned);
    fprintf(file, "\n[rule]\noperation = %s\n", coll_op_name(rule->op));
    write_interval(file, "bytes", rule->bytes, QUANTITY_BYTES);
    write_interval(file, "ranks", rule->ranks, QUANTITY_COUNT);
    write_interval(file, "nodes", rule->nodes, QUANTITY_COUNT);
    fprintf(file, "algorithm = %s%s%s\n",
            preference->given ? coll_algorithm_name(rule->op, preference->algorithm) : "auto",
            *params.text ? ":" : "", params.text);
    if (rule->measured)
        fputs("measured = yes\n", file);
}

void profile_write(const coll_profile *profile, FILE *file)
{
    struct machine machine = profile->machine;
    fprintf(file, "[profile]\nversion = %d\n", PROFILE_VERSION);
    const char *section = "";
    const struct profile_field *field = NULL;
    for (int i = 0; (field = profile_field_at(i)); i++) {
        if (strcmp(section, field->section) != 0)
            fprintf(file, "\n[%s]\n", section = field->section);
        const int width = fprintf(file, "%s = %s", field->key,
                                  format_quantity(*field_in(&machine, field), field->kind).text);
        fprintf(file, "%*s ; %s\n", max_int(0, 38 - width), "", field->meaning);
    }
    /* The torus is the last section. */
    fprintf(file, "shape = %s", machine.torus.dimensions ? "" : "none");
    for (int d = 0; d < machine.torus.dimensions; d++)
        fprintf(file, "%s%d", d ? "x" : "", machine.torus.extent[d]);
    fputc('\n', file);
    for (int i = 0; i < profile->rule_count; i++)
        write_rule(file, &profile->rules[i]);
}
