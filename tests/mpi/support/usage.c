#include "support/usage.h"

#include "support/test.h"

#include <dirent.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It holds freed memory back and maps more as it goes, and finds leaks by itself. */
#ifdef __SANITIZE_ADDRESS__
enum { UNDER_SANITIZER = 1 };
#else
enum { UNDER_SANITIZER = 0 };
#endif

int count_entries(const char *directory)
{
    DIR *entries = opendir(directory);
    CHECK(entries, "cannot read %s", directory);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(entries));)
        count += entry->d_name[0] != '.';
    closedir(entries);
    return count;
}

static FILE *open_to_read(const char *path)
{
    FILE *file = fopen(path, "r");
    CHECK(file, "cannot read %s", path);
    return file;
}

long long usage_peak(void)
{
    char line[256];
    long long kibibytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status, "cannot read the process's status");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            kibibytes = strtoll(line + strlen("VmHWM:"), NULL, 10);
    fclose(status);
    return 1024 * kibibytes;
}

long long usage_reset_peak(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");
    CHECK(control && fputs("5", control) >= 0 && fclose(control) == 0, "cannot reset the peak");
    return usage_peak();
}

struct usage usage_now(void)
{
    const struct mallinfo2 heap = mallinfo2();
    struct usage usage = {.heap_bytes = (long long)(heap.uordblks + heap.hblkhd),
                          .descriptors = count_entries("/proc/self/fd")};
    char line[8192];
    FILE *file = open_to_read("/proc/self/maps");
    for (; fgets(line, sizeof line, file); usage.mappings++)
        usage.system_v_mappings += strstr(line, "/SYSV") != NULL;
    fclose(file);
    file = open_to_read("/proc/self/smaps");
    for (bool system_v = false; fgets(line, sizeof line, file);) {
        system_v = system_v || strstr(line, "/SYSV");
        if (system_v && strncmp(line, "Pss:", 4) == 0) {
            usage.system_v_bytes += strtoll(line + 4, NULL, 10) * 1024;
            system_v = false;
        }
    }
    fclose(file);
    file = open_to_read("/proc/self/status");
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "VmRSS:", 6) == 0)
            usage.resident_bytes = strtoll(line + 6, NULL, 10) * 1024;
    fclose(file);
    return usage;
}

void check_no_growth(struct usage before, long long slack_bytes, int slack_mappings)
{
    const struct usage now = usage_now();
    CHECK(now.descriptors <= before.descriptors, "%d descriptors after %d", now.descriptors,
          before.descriptors);
    CHECK(now.system_v_mappings <= before.system_v_mappings + slack_mappings,
          "%d shared segments after %d", now.system_v_mappings, before.system_v_mappings);
    if (UNDER_SANITIZER)
        return;
    CHECK(now.mappings <= before.mappings + slack_mappings, "%d mappings after %d", now.mappings,
          before.mappings);
    CHECK(now.heap_bytes <= before.heap_bytes + slack_bytes, "a heap of %lld bytes after %lld",
          now.heap_bytes, before.heap_bytes);
}
