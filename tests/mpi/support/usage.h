/* What this process holds of the system's resources. */
#ifndef COLL_TESTS_MPI_USAGE_H
#define COLL_TESTS_MPI_USAGE_H

struct usage {
    long long heap_bytes, resident_bytes;
    int descriptors, mappings;
    int system_v_mappings;    /* as coll's segments are */
    long long system_v_bytes; /* this process's share of their resident pages */
};

struct usage usage_now(void);
/* Fails if any has grown since `before`: memory and mappings beyond a slack, the rest at all. */
void check_no_growth(struct usage before, long long slack_bytes, int slack_mappings);

/* The most bytes that have been resident since the reset, which returns how many are. */
long long usage_reset_peak(void);
long long usage_peak(void);

int count_entries(const char *directory);

#endif
