#include "process/spelling.h"

#include "process/settings.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_NAME = 63 };

static const char *setting_at(int index)
{
    static const char *const others[] = {"COLL_ALLOC_MEM", "COLL_CHECK",     "COLL_COMPARE",
                                         "COLL_DISABLE",   "COLL_GPU",       "COLL_HOST_ONLY",
                                         "COLL_PROFILE",   "COLL_REPORT",    "COLL_REPRODUCIBLE",
                                         "COLL_TIMEOUT",   "COLL_SHM_LIMIT", "COLL_SINGLE_COPY",
                                         "COLL_TORUS",     "COLL_TRACE",     "COLL_TRACE_LIMIT"};
    if (index < OP_COUNT)
        return operations[index].variable;
    return index - OP_COUNT < COUNT_OF(others) ? others[index - OP_COUNT] : NULL;
}

/* Levenshtein's, apart from letter case. */
static int edit_distance(const char *name, const char *setting)
{
    const int length = (int)strlen(name);
    int row[LONGEST_NAME + 1] = {0};
    for (int i = 0; i <= length; i++)
        row[i] = i;
    for (; *setting; setting++)
        for (int i = 1, diagonal = row[0]++; i <= length; i++) {
            const int replaced = diagonal + (strncasecmp(&name[i - 1], setting, 1) != 0);
            diagonal = row[i];
            row[i] = min_int(replaced, 1 + min_int(row[i], row[i - 1]));
        }
    return row[length];
}

/* NULL if the name is a setting's. */
static const char *nearest_setting(const char *name)
{
    const char *nearest = setting_at(0), *setting = NULL;
    for (int i = 0; (setting = setting_at(i)); i++) {
        if (strcmp(name, setting) == 0)
            return NULL;
        if (edit_distance(name, setting) < edit_distance(name, nearest))
            nearest = setting;
    }
    return nearest;
}

void find_misspelt_settings(void (*tell)(const char *name, const char *nearest))
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncasecmp(*entry, "COLL_", strlen("COLL_")) != 0)
            continue;
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        const char *nearest = nearest_setting(name);
        if (nearest)
            tell(name, nearest);
    }
}
