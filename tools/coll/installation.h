/* The other files of coll, which lie at a known distance from this program. On failure,
 * coll_last_error says where one should have been. */
#ifndef COLL_TOOLS_COLL_INSTALLATION_H
#define COLL_TOOLS_COLL_INSTALLATION_H

#include <limits.h>
#include <stdbool.h>

bool find_preload(char path[PATH_MAX]);
/* The build of `coll` or `coll-bench` for an ABI of MPI. There is none for NULL. */
bool find_program_of_mpi(const char *name, const char *abi, char path[PATH_MAX]);

#endif
