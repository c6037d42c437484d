#include "base/copy.h"

#include <criterion/criterion.h>

enum { PAGE = 4096, ROOM = 2 * PAGE, UNTOUCHED = 0xee };

static void check_every_alignment(void (*copy)(void *, const void *, int64_t))
{
    static const int sizes[] = {0, 1, 15, 63, 64, 65, 127, 128, 1023, 1024, 1025, 1089, 5000};
    static _Alignas(PAGE) unsigned char from[ROOM], to[ROOM], expected[ROOM];
    for (int i = 0; i < ROOM; i++)
        from[i] = (unsigned char)(i % 233);
    for (int size = 0; size < COUNT_OF(sizes); size++)
        for (int target = 0; target <= 64; target++)
            for (int source = 0; source < 64; source += 9) {
                memset(to, UNTOUCHED, ROOM);
                memset(expected, UNTOUCHED, ROOM);
                memcpy(expected + target, from + source, sizes[size]);
                copy(to + target, from + source, sizes[size]);
                fence_uncached();
                if (memcmp(to, expected, ROOM) != 0)
                    cr_assert_fail("%d bytes from %d to %d", sizes[size], source, target);
            }
}

Test(copy, prefetching)
{
    check_every_alignment(copy_prefetching);
}

Test(copy, uncached)
{
    check_every_alignment(copy_uncached);
}

Test(copy, long_with_any_lead)
{
    check_every_alignment(copy_long);
}
