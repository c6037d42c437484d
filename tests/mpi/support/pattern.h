/* Buffers that show stray writes, and contents that show misplaced or stale bytes. */
#ifndef COLL_TESTS_MPI_PATTERN_H
#define COLL_TESTS_MPI_PATTERN_H

#include <stddef.h>
#include <stdint.h>

enum { BLANK = 0xa5 };

/* Returns `bytes` of BLANK between guard bytes, which guarded_free checks. */
unsigned char *guarded_alloc(size_t bytes);
/* For elements of up to 8 bytes. */
void *guarded_alloc_aligned(size_t bytes);
void guarded_check(const unsigned char *data, size_t bytes);
void guarded_free(unsigned char *data, size_t bytes);

/* Names the data that one rank sends to another in a call. */
uint32_t pattern_seed(int call, int from, int to);

unsigned char pattern_byte(uint32_t seed, size_t offset);
void pattern_fill(unsigned char *data, size_t bytes, uint32_t seed);
void pattern_check(const unsigned char *data, size_t bytes, uint32_t seed);

/* The next of a seeded sequence, below `bound`. */
uint32_t draw(uint64_t *random, uint32_t bound);

#endif
