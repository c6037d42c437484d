/* Profiles from and to text, by way of a temporary file. */
#ifndef COLL_TESTS_SUPPORT_PROFILE_TEXT_H
#define COLL_TESTS_SUPPORT_PROFILE_TEXT_H

#include "select/profile.h"

/* Takes up lines 1 and 2. */
#define HEADER "[profile]\nversion = 1\n"

/* The file that was read last. */
extern char profile_path[32];

coll_status read_profile_bytes(const char *bytes, size_t size, coll_profile *profile);
/* Fails the test unless the text is a good profile. */
void read_good_profile(const char *text, coll_profile *profile);
/* Release the result with free. */
char *profile_as_text(const coll_profile *profile);

#endif
