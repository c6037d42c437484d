/* Reads a profile with inih. The first fault in the file is the one reported. */
#include "base/error.h"
#include "base/text.h"
#include "select/profile.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { MAX_FIELDS = 64, MAX_LINE = 190 /* fits inih's smallest buffer */ };
enum rule_key {
    RULE_OPERATION,
    RULE_ALGORITHM,
    RULE_BYTES,
    RULE_RANKS,
    RULE_NODES,
    RULE_MEASURED,
    RULE_KEYS
};

struct reader {
    FILE *file;
    coll_profile *profile;
    char *text; /* getline's */
    size_t capacity;
    int line, fault_line;
    char fault[ERROR_TEXT_SIZE];
    int section_line; /* of the latest header */
    int version_line, shape_line, field_line[MAX_FIELDS];
    int rule_line[RULE_KEYS]; /* of the keys of the rule being read */
    char algorithm[MAX_LINE + 1];
};

static void note_fault(struct reader *reader, int line)
{
    if (reader->fault_line)
        return;
    reader->fault_line = line;
    snprintf(reader->fault, sizeof reader->fault, "%s", coll_last_error());
}

static coll_status claim(const struct reader *reader, int *line)
{
    if (*line)
        return FAIL(COLL_ERR_FILE, "already set on line %d", *line);
    *line = reader->line;
    return COLL_OK;
}

/* "64k", "64k..1M", "..1M", "64k.." or "any"; a dash may stand for the dots. */
static coll_status parse_interval(char *text, enum quantity kind, struct interval *interval)
{
    *interval = EVERYTHING;
    if (same_name(text, "any"))
        return COLL_OK;
    char *dots = strstr(text, ".."), *mark = dots ? dots : strchr(text + (*text == '-'), '-');
    char *upper = mark ? mark + (dots ? 2 : 1) : text;
    if (mark)
        *mark = '\0';
    coll_status status = COLL_OK;
    if (*(text = text_trim(text)) || !mark)
        status = parse_quantity(text, kind, &interval->least);
    if (status == COLL_OK && *(upper = text_trim(upper)))
        status = parse_quantity(upper, kind, &interval->most);
    if (status == COLL_OK && interval->least > interval->most)
        return FAIL(COLL_ERR_FILE, "the range from %s to %s is empty", text, upper);
    return status;
}

static struct rule *open_rule(const struct reader *reader)
{
    coll_profile *profile = reader->profile;
    struct rule *last = profile->rule_count ? &profile->rules[profile->rule_count - 1] : NULL;
    return last && last->line == reader->section_line ? last : NULL;
}

/* The algorithm is read last, since its name depends on the operation. */
static void close_rule(struct reader *reader)
{
    struct rule *rule = open_rule(reader);
    if (!rule)
        return;
    if (!reader->rule_line[RULE_OPERATION] || !reader->rule_line[RULE_ALGORITHM]) {
        error_describe("a rule needs an operation and an algorithm");
        note_fault(reader, rule->line);
    } else if (preference_parse(rule->op, reader->algorithm, &rule->preference) != COLL_OK) {
        note_fault(reader, reader->rule_line[RULE_ALGORITHM]);
    }
    memset(reader->rule_line, 0, sizeof reader->rule_line);
}

static coll_status read_rule_key(struct reader *reader, const char *key, char *value)
{
    static const char *const keys[RULE_KEYS] = {"operation", "algorithm", "bytes",
                                                "ranks",     "nodes",     "measured"};
    coll_profile *profile = reader->profile;
    struct rule *rule = open_rule(reader);
    if (!rule) {
        if (profile->rule_count == PROFILE_MAX_RULES)
            return FAIL(COLL_ERR_FILE, "a profile has at most %d rules", PROFILE_MAX_RULES);
        rule = &profile->rules[profile->rule_count++];
        *rule = (struct rule){.line = reader->section_line};
        rule->bytes = rule->ranks = rule->nodes = EVERYTHING;
    }
    int which = 0;
    while (which < RULE_KEYS && !same_name(key, keys[which]))
        which++;
    if (which == RULE_KEYS)
        return FAIL(COLL_ERR_FILE, "no such key in section [rule]");
    if (claim(reader, &reader->rule_line[which]) != COLL_OK)
        return COLL_ERR_FILE;
    switch (which) {
    case RULE_OPERATION:
        return op_parse(value, &rule->op);
    case RULE_ALGORITHM:
        snprintf(reader->algorithm, sizeof reader->algorithm, "%s", value);
        return COLL_OK;
    case RULE_MEASURED:
        return parse_switch(value, &rule->measured)
                   ? COLL_OK
                   : FAIL(COLL_ERR_FILE, "'%s' is not yes or no", value);
    case RULE_BYTES:
        return parse_interval(value, QUANTITY_BYTES, &rule->bytes);
    default:
        return parse_interval(value, QUANTITY_COUNT,
                              which == RULE_RANKS ? &rule->ranks : &rule->nodes);
    }
}

static coll_status read_version(struct reader *reader, const char *value)
{
    int64_t version = 0;
    if (claim(reader, &reader->version_line) != COLL_OK ||
        parse_quantity(value, QUANTITY_COUNT, &version) != COLL_OK)
        return COLL_ERR_FILE;
    if (version != PROFILE_VERSION)
        return FAIL(COLL_ERR_FILE, "this coll reads version %d, not %s", PROFILE_VERSION, value);
    return COLL_OK;
}

static coll_status read_key(struct reader *reader, const char *section, const char *key,
                            char *value)
{
    struct machine *machine = &reader->profile->machine;
    if (same_name(section, "profile") && same_name(key, "version"))
        return read_version(reader, value);
    if (same_name(section, "rule"))
        return read_rule_key(reader, key, value);
    if (same_name(section, "torus") && same_name(key, "shape"))
        return claim(reader, &reader->shape_line) ? COLL_ERR_FILE
                                                  : torus_parse(value, &machine->torus);
    const struct profile_field *field = NULL;
    for (int i = 0; (field = profile_field_at(i)); i++) {
        if (!same_name(section, field->section) || !same_name(key, field->key))
            continue;
        const struct interval limits = field_limits(field);
        if (claim(reader, &reader->field_line[i]) != COLL_OK)
            return COLL_ERR_FILE;
        return parse_bounded(value, field->kind, limits.least, limits.most,
                             field_in(machine, field));
    }
    return *section ? FAIL(COLL_ERR_FILE, "no such key in section [%s]", section)
                    : FAIL(COLL_ERR_FILE, "it comes before any [section]");
}

static int on_key(void *user, const char *section, const char *key, const char *value)
{
    struct reader *reader = user;
    char copy[MAX_LINE + 1];
    snprintf(copy, sizeof copy, "%s", value);
    if (read_key(reader, section, key, text_trim(copy)) != COLL_OK) {
        error_describe("%s: %s", key, coll_last_error());
        note_fault(reader, reader->line);
    }
    return 1;
}

/* Feeds inih, which reports neither line numbers nor where a section begins. Comments and
 * indentation go first: inih would take an indented key for the rest of the value before. */
static char *next_line(char *line, int size, void *stream)
{
    struct reader *reader = stream;
    const ssize_t length =
        reader->fault_line ? -1 : getline(&reader->text, &reader->capacity, reader->file);
    if (length < 0)
        return NULL;
    reader->line++;
    const bool is_text = strlen(reader->text) == (size_t)length;
    reader->text[strcspn(reader->text, "#;")] = '\0';
    const bool has_mark = strncmp(reader->text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
    const char *content = text_trim(reader->text + (has_mark ? strlen(BYTE_ORDER_MARK) : 0));
    if (!is_text || strlen(content) > MAX_LINE) {
        error_describe(is_text ? "the line is over %d characters long" : "this is not UTF-8 text",
                       MAX_LINE);
        note_fault(reader, reader->line);
        return NULL;
    }
    if (*content == '[') {
        /* inih would drop the rest of the line without a word. */
        const char *end = strchr(content, ']');
        if (end && end[1]) {
            error_describe("a [section] needs a line of its own");
            note_fault(reader, reader->line);
            return NULL;
        }
        close_rule(reader);
        reader->section_line = reader->line;
    }
    snprintf(line, size, "%s", content);
    return line;
}

static coll_status read_stream(struct reader *reader, const char *path)
{
    const int malformed = ini_parse_stream(next_line, reader, on_key, reader);
    close_rule(reader);
    if (malformed > 0 && (!reader->fault_line || malformed <= reader->line))
        return FAIL(COLL_ERR_FILE, "%s:%d: expected [section] or key = value", path, malformed);
    if (reader->fault_line)
        return FAIL(COLL_ERR_FILE, "%s:%d: %s", path, reader->fault_line, reader->fault);
    if (!reader->version_line)
        return FAIL(COLL_ERR_FILE, "%s:1: a profile needs [profile] with version = %d", path,
                    PROFILE_VERSION);
    return COLL_OK;
}

/* Text pasted from a web page has no-break spaces, and some editors end lines with a bare CR. */
static void plain_white_space(char *contents, size_t size)
{
    for (size_t i = 0; i + 1 < size; i++) {
        if (memcmp(&contents[i], NO_BREAK_SPACE, 2) == 0)
            contents[i] = contents[i + 1] = ' ';
        else if (contents[i] == '\r' && contents[i + 1] != '\n')
            contents[i] = '\n';
    }
}

/* Reading through memory bounds the time and the space that any file can take. */
static coll_status load(const char *path, char *contents, size_t *size)
{
    FILE *file = fopen(path, "re");
    if (file)
        *size = fread(contents, 1, PROFILE_MAX_BYTES + 1, file);
    const int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause)
        return FAIL(COLL_ERR_FILE, "%s: %s", path, strerror(cause));
    if (*size > PROFILE_MAX_BYTES)
        return FAIL(COLL_ERR_FILE, "%s: a profile is at most 1 MiB", path);
    contents[(*size)++] = '\n';
    return COLL_OK;
}

coll_status profile_read(const char *path, coll_profile *profile)
{
    struct reader reader = {.profile = profile};
    profile->machine = default_machine;
    profile->rule_count = 0;
    size_t size = 0;
    char *contents = malloc(PROFILE_MAX_BYTES + 1);
    coll_status status = contents ? load(path, contents, &size) : OUT_OF_MEMORY("a profile");
    if (status == COLL_OK) {
        plain_white_space(contents, size);
        reader.file = fmemopen(contents, size, "r");
        status = reader.file ? read_stream(&reader, path) : OUT_OF_MEMORY("a profile");
    }
    if (reader.file)
        fclose(reader.file);
    free(reader.text);
    free(contents);
    if (status != COLL_OK) {
        profile->machine = default_machine;
        profile->rule_count = 0;
    }
    return status;
}
