/* Where the bytes of a datatype lie, and copies of any range of them. A range is counted in the
 * packed bytes, so a transfer can stop anywhere and needs to remember only how far it has got. */
#ifndef COLL_DATATYPE_LAYOUT_H
#define COLL_DATATYPE_LAYOUT_H

#include "base/copy.h"

/* A list of parts that repeats without end. A part is one run, or the first so many bytes of an
 * inner layout. Throughout, a null layout is a single run. */
struct layout {
    int64_t size, stride; /* of one repetition: its bytes, and the distance to the next */
    int64_t parts;
    int64_t run;                       /* the length of every part if all are equal runs, or 0 */
    const int64_t *offsets;            /* of each part */
    const int64_t *starts;             /* of each part among the packed bytes, and then `size` */
    const struct layout *const *inner; /* by part, or NULL if all are runs */
    int64_t mean_run;
    struct layout_store *store; /* that owns it */
};

static inline int64_t mean_run(const struct layout *layout)
{
    return layout ? layout->mean_run : INT64_MAX;
}

/* Keeps a layout alive until it is released. Both accept NULL, and are thread safe. */
void layout_retain(const struct layout *layout);
void layout_release(const struct layout *layout);

/* The offset of the first packed byte. */
int64_t layout_first_offset(const struct layout *layout);

void layout_gather(const struct layout *layout, const void *base, int64_t first, void *packed,
                   int64_t bytes);
void layout_scatter(const struct layout *layout, void *base, int64_t first, const void *packed,
                    int64_t bytes);

/* Copy `bytes` of the data at `base`, from `first` on, to or from `packed`. */
static inline void layout_pack(const struct layout *layout, const void *base, int64_t first,
                               void *packed, int64_t bytes)
{
    if (layout)
        layout_gather(layout, base, first, packed, bytes);
    else
        copy_any(packed, (const char *)base + first, bytes);
}

static inline void layout_unpack(const struct layout *layout, void *base, int64_t first,
                                 const void *packed, int64_t bytes)
{
    if (layout)
        layout_scatter(layout, base, first, packed, bytes);
    else
        copy_any((char *)base + first, packed, bytes);
}

/* The first `bytes` of one layout, to another. */
void layout_copy(const struct layout *to_layout, void *to, const struct layout *from_layout,
                 const void *from, int64_t bytes);

/* Gets a run's address, and its place among the bytes that are visited. */
typedef void run_visitor(void *context, void *run, int64_t place, int64_t bytes);
/* For memory that the CPU cannot copy. */
void layout_visit(const struct layout *layout, const void *base, int64_t first, int64_t bytes,
                  run_visitor *visit, void *context);

#endif
