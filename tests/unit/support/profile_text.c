#include "support/profile_text.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

char profile_path[32];

coll_status read_profile_bytes(const char *bytes, size_t size, coll_profile *profile)
{
    const int file = memfd_create("profile", MFD_CLOEXEC);
    cr_assert_eq(write(file, bytes, size), (ssize_t)size);
    snprintf(profile_path, sizeof profile_path, "/dev/fd/%d", file);
    const coll_status status = profile_read(profile_path, profile);
    close(file);
    return status;
}

void read_good_profile(const char *text, coll_profile *profile)
{
    cr_assert_eq(read_profile_bytes(text, strlen(text), profile), COLL_OK, "%s in\n%s",
                 coll_last_error(), text);
}

char *profile_as_text(const coll_profile *profile)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    cr_assert_not_null(file);
    profile_write(profile, file);
    fclose(file);
    return text;
}
