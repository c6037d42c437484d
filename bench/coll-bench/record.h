/* Results as CSV or JSON, on standard output. */
#ifndef COLL_BENCH_RECORD_H
#define COLL_BENCH_RECORD_H

#include <stdbool.h>

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

enum { MAX_FIELDS = 32 };

/* Named values, in order. It borrows its texts. */
struct record {
    int count;
    struct field {
        const char *name;
        enum { FIELD_TEXT, FIELD_NUMBER, FIELD_FLAG } kind;
        const char *text;
        double number;
    } fields[MAX_FIELDS];
};

void add_text(struct record *record, const char *name, const char *text);
/* A number that is not finite is printed as a missing value. */
void add_number(struct record *record, const char *name, double number);
void add_microseconds(struct record *record, const char *name, double seconds);
void add_flag(struct record *record, const char *name, bool flag);

/* The conditions of a run, and its results, which all have the same fields. In CSV every line
 * repeats the conditions. */
struct document {
    enum format format;
    struct record conditions;
    int results;
};

/* The conditions begin with the format's version. */
struct document document_create(enum format format);
void document_print_result(struct document *document, const struct record *result);
/* Follows at least one result. */
void document_finish(const struct document *document);

#endif
