/* Makes layouts from a type's constructors, inside out. It joins what adjoins and folds what
 * repeats, in time and memory that go by the description and not by the elements. */
#ifndef COLL_DATATYPE_BUILDER_H
#define COLL_DATATYPE_BUILDER_H

#include "datatype/layout.h"

#include <stdatomic.h>
#include <stdbool.h>

struct part {
    int64_t offset, bytes;
    const struct layout *inner;
};

/* The layouts of one type, which refer to each other. */
struct layout_store {
    atomic_long references;
    struct stored_layout *first;
    bool out_of_memory; /* since when every result is meaningless, but safe to go on with */
};

/* NULL if memory ran out. The caller has the one reference. */
struct layout_store *layout_store_create(void);
/* Accepts NULL. */
void layout_store_release(struct layout_store *store);

/* Begins as {store}. */
struct builder {
    struct layout_store *store;
    struct part *parts;
    int64_t count, capacity;
};

/* In the builder, a layout stands for one repetition of it, and NULL for no bytes. */
void builder_add(struct builder *builder, struct part part);
struct part repeat_element(struct layout_store *store, const struct layout *element, int64_t count,
                           int64_t stride);
void builder_add_elements(struct builder *builder, int64_t offset, const struct layout *element,
                          int64_t count, int64_t stride);
const struct layout *builder_finish(struct builder *builder);
/* `count` elements that lie `stride` apart, as one. */
const struct layout *layout_repeated(struct layout_store *store, const struct layout *element,
                                     int64_t count, int64_t stride);

#endif
