#include "record.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Changes when a field goes or changes its meaning, but not when one is added. */
enum { FORMAT_VERSION = 1 };

static void add(struct record *record, struct field field)
{
    assert(record->count < MAX_FIELDS);
    record->fields[record->count++] = field;
}

void add_text(struct record *record, const char *name, const char *text)
{
    add(record, (struct field){name, FIELD_TEXT, .text = text});
}

void add_number(struct record *record, const char *name, double number)
{
    add(record, (struct field){name, FIELD_NUMBER, .number = number});
}

void add_microseconds(struct record *record, const char *name, double seconds)
{
    add_number(record, name, 1e6 * seconds);
}

void add_flag(struct record *record, const char *name, bool flag)
{
    add(record, (struct field){name, FIELD_FLAG, .number = flag});
}

static void print_csv_text(const char *text)
{
    const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";
    fputs(quote, stdout);
    for (; *text; text++)
        printf("%s%c", *text == '"' ? "\"" : "", *text);
    fputs(quote, stdout);
}

static void print_json_text(const char *text)
{
    putchar('"');
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            printf("\\u%04x", *text);
        else
            putchar(*text);
    putchar('"');
}

static void print_value(enum format format, const struct field *field)
{
    if (field->kind == FIELD_TEXT)
        (format == FORMAT_CSV ? print_csv_text : print_json_text)(field->text);
    else if (field->kind == FIELD_FLAG)
        fputs(field->number != 0 ? "true" : "false", stdout);
    else if (!isfinite(field->number))
        fputs(format == FORMAT_CSV ? "" : "null", stdout);
    else
        printf(field->number == floor(field->number) ? "%.0f" : "%.6g", field->number);
}

static void print_csv_cells(const struct record *record, bool names, char end)
{
    for (int i = 0; i < record->count; i++) {
        if (names)
            fputs(record->fields[i].name, stdout);
        else
            print_value(FORMAT_CSV, &record->fields[i]);
        putchar(i + 1 < record->count ? ',' : end);
    }
}

static void print_csv_line(const struct document *document, const struct record *result, bool names)
{
    print_csv_cells(&document->conditions, names, ',');
    print_csv_cells(result, names, '\n');
}

static void print_json_members(const struct record *record, const char *separator)
{
    for (int i = 0; i < record->count; i++) {
        printf("%s\"%s\": ", i ? separator : "", record->fields[i].name);
        print_value(FORMAT_JSON, &record->fields[i]);
    }
}

struct document document_create(enum format format)
{
    struct document document = {.format = format};
    add_number(&document.conditions, "format_version", FORMAT_VERSION);
    return document;
}

void document_print_result(struct document *document, const struct record *result)
{
    const bool is_first = document->results++ == 0;
    if (document->format == FORMAT_CSV) {
        if (is_first)
            print_csv_line(document, result, true);
        print_csv_line(document, result, false);
        fflush(stdout);
    } else {
        if (is_first) {
            fputs("{\n  ", stdout);
            print_json_members(&document->conditions, ",\n  ");
        }
        fputs(is_first ? ",\n  \"results\": [\n    {" : ",\n    {", stdout);
        print_json_members(result, ", ");
        putchar('}'); /* not flushed: Open MPI 5's mpiexec may lose a line that comes in parts */
    }
}

void document_finish(const struct document *document)
{
    if (document->format == FORMAT_JSON)
        puts("\n  ]\n}");
    fflush(stdout);
}
