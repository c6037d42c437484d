#include "support/pattern.h"

#include "support/test.h"

#include <stdlib.h>
#include <string.h>

/* Odd, so that no buffer is aligned. */
enum { GUARD_BYTES = 131, GUARD = 0x3c, ALIGNMENT = 8 };

static unsigned char *guarded_after(size_t padding, size_t bytes)
{
    unsigned char *memory = malloc(padding + bytes + 2 * GUARD_BYTES);
    CHECK(memory, "no memory for %zu bytes", bytes);
    memory += padding;
    memset(memory, GUARD, GUARD_BYTES);
    memset(memory + GUARD_BYTES, BLANK, bytes);
    memset(memory + GUARD_BYTES + bytes, GUARD, GUARD_BYTES);
    return memory + GUARD_BYTES;
}

unsigned char *guarded_alloc(size_t bytes)
{
    return guarded_after(0, bytes);
}

void *guarded_alloc_aligned(size_t bytes)
{
    return guarded_after(ALIGNMENT - GUARD_BYTES % ALIGNMENT, bytes);
}

void guarded_check(const unsigned char *data, size_t bytes)
{
    for (int i = 0; i < GUARD_BYTES; i++) {
        CHECK(data[-1 - i] == GUARD, "a write %d bytes before the buffer", i + 1);
        CHECK(data[bytes + i] == GUARD, "a write %d bytes past the buffer's %zu", i, bytes);
    }
}

void guarded_free(unsigned char *data, size_t bytes)
{
    guarded_check(data, bytes);
    unsigned char *guard = data - GUARD_BYTES;
    free(guard - (uintptr_t)guard % ALIGNMENT);
}

static uint32_t scramble(uint32_t value)
{
    value *= 0x9e3779b1U;
    return (value ^ value >> 15) * 0x85ebca6bU;
}

uint32_t pattern_seed(int call, int from, int to)
{
    return scramble(scramble(scramble(call + 1) + from) + to);
}

unsigned char pattern_byte(uint32_t seed, size_t offset)
{
    return (unsigned char)(scramble(seed + (uint32_t)offset) >> 24);
}

void pattern_fill(unsigned char *data, size_t bytes, uint32_t seed)
{
    for (size_t i = 0; i < bytes; i++)
        data[i] = pattern_byte(seed, i);
}

void pattern_check(const unsigned char *data, size_t bytes, uint32_t seed)
{
    for (size_t i = 0; i < bytes; i++)
        CHECK(data[i] == pattern_byte(seed, i), "byte %zu of %zu is 0x%02x instead of 0x%02x", i,
              bytes, data[i], pattern_byte(seed, i));
}

uint32_t draw(uint64_t *random, uint32_t bound)
{
    *random = *random * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*random >> 32) % bound;
}
