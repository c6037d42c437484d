#include "topo/rank_map.h"

#include "base/error.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

static coll_status create(int count, coll_rank_map **map)
{
    if (!map)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new rank map is null");
    *map = NULL;
    if (count < 1)
        return FAIL(COLL_ERR_ARGUMENT, "a rank map needs at least one rank, not %d", count);
    *map = calloc(1, sizeof **map);
    if (!*map)
        return OUT_OF_MEMORY("a rank map");
    (*map)->count = count;
    return COLL_OK;
}

/* Leaves the caller with a map only on success. */
static coll_status finish(coll_status status, coll_rank_map **map)
{
    if (status != COLL_OK) {
        coll_rank_map_free(*map);
        *map = NULL;
    }
    return status;
}

static coll_status set_stride(coll_rank_map *map, int first, int stride)
{
    const int64_t last = first + (int64_t)stride * (map->count - 1);
    if (first < 0 || last < 0 || last > INT_MAX)
        return FAIL(COLL_ERR_ARGUMENT, "rank %" PRId64 " is outside 0..%d",
                    first < 0 ? first : last, INT_MAX);
    if (stride == 0 && map->count > 1)
        return FAIL(COLL_ERR_ARGUMENT, "a stride of 0 lists rank %d twice", first);
    map->first = first;
    map->stride = stride ? stride : 1;
    return COLL_OK;
}

static int by_rank(const void *a, const void *b)
{
    const int x = ((const struct rank_entry *)a)->rank, y = ((const struct rank_entry *)b)->rank;
    return (x > y) - (x < y);
}

static coll_status set_list(coll_rank_map *map, const int *ranks)
{
    if (!ranks)
        return FAIL(COLL_ERR_ARGUMENT, "the list of ranks is null");
    map->listed = malloc(map->count * sizeof *map->listed);
    map->sorted = malloc(map->count * sizeof *map->sorted);
    if (!map->listed || !map->sorted)
        return OUT_OF_MEMORY("a rank map");
    for (int i = 0; i < map->count; i++) {
        if (ranks[i] < 0)
            return FAIL(COLL_ERR_ARGUMENT, "rank %d is negative", ranks[i]);
        map->listed[i] = ranks[i];
        map->sorted[i] = (struct rank_entry){ranks[i], i};
    }
    qsort(map->sorted, map->count, sizeof *map->sorted, by_rank);
    for (int i = 1; i < map->count; i++)
        if (map->sorted[i].rank == map->sorted[i - 1].rank)
            return FAIL(COLL_ERR_ARGUMENT, "rank %d is listed twice", map->sorted[i].rank);
    return COLL_OK;
}

coll_status coll_rank_map_identity(int count, coll_rank_map **map)
{
    return coll_rank_map_strided(0, 1, count, map);
}

coll_status coll_rank_map_strided(int first, int stride, int count, coll_rank_map **map)
{
    const coll_status status = create(count, map);
    return status == COLL_OK ? finish(set_stride(*map, first, stride), map) : status;
}

coll_status coll_rank_map_list(const int *ranks, int count, coll_rank_map **map)
{
    const coll_status status = create(count, map);
    return status == COLL_OK ? finish(set_list(*map, ranks), map) : status;
}

void coll_rank_map_free(coll_rank_map *map)
{
    if (!map)
        return;
    free(map->listed);
    free(map->sorted);
    free(map);
}

int coll_rank_map_count(const coll_rank_map *map)
{
    return map ? map->count : 0;
}

int coll_rank_map_rank(const coll_rank_map *map, int index)
{
    if (!map || index < 0 || index >= map->count)
        return COLL_NONE;
    return map->listed ? map->listed[index] : map->first + map->stride * index;
}

int coll_rank_map_index(const coll_rank_map *map, int rank)
{
    if (!map || rank < 0)
        return COLL_NONE;
    if (map->listed) {
        const struct rank_entry key = {.rank = rank};
        const struct rank_entry *found =
            bsearch(&key, map->sorted, map->count, sizeof key, by_rank);
        return found ? found->index : COLL_NONE;
    }
    const int distance = rank - map->first, index = distance / map->stride;
    return distance % map->stride == 0 && index >= 0 && index < map->count ? index : COLL_NONE;
}
