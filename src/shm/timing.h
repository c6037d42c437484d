/* The choice between the pipeline and the single copy, by the clock. */
#ifndef COLL_SHM_TIMING_H
#define COLL_SHM_TIMING_H

#include <stdbool.h>
#include <stdint.h>

struct path_timing;

/* Whether the next transfer of a kind is to take the single copy. Sets *trial if it is to be timed.
 */
bool timing_choose_path(struct path_timing **list, int kind, int64_t bytes,
                        struct path_timing **trial);
void timing_note(struct path_timing *trial, bool was_lent, int64_t nanoseconds);
void timings_free(struct path_timing **list);

#endif
