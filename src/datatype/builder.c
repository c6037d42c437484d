#include "datatype/builder.h"

#include <stdlib.h>

/* Copying this many parts into the outer list costs less than descending to them. */
enum { MOST_INLINED_PARTS = 4 };

struct stored_layout {
    struct stored_layout *next;
    struct layout layout;
    int64_t arrays[];
};

static struct stored_layout *allocate(struct layout_store *store, int64_t words)
{
    struct stored_layout *made = malloc(sizeof *made + words * sizeof *made->arrays);
    store->out_of_memory |= !made;
    if (made) {
        made->next = store->first;
        store->first = made;
    }
    return made;
}

struct layout_store *layout_store_create(void)
{
    struct layout_store *store = calloc(1, sizeof *store);
    if (store)
        atomic_init(&store->references, 1);
    return store;
}

void layout_store_release(struct layout_store *store)
{
    if (!store || --store->references > 0)
        return;
    for (struct stored_layout *first; (first = store->first); free(first))
        store->first = first->next;
    free(store);
}

void layout_retain(const struct layout *layout)
{
    if (layout)
        layout->store->references++;
}

void layout_release(const struct layout *layout)
{
    if (layout)
        layout_store_release(layout->store);
}

static struct part part_of(const struct layout *layout, int64_t index)
{
    return (struct part){layout->offsets[index], layout->starts[index + 1] - layout->starts[index],
                         layout->inner ? layout->inner[index] : NULL};
}

void builder_add(struct builder *builder, struct part part)
{
    struct part *last = builder->count ? &builder->parts[builder->count - 1] : NULL;
    if (part.bytes == 0 || builder->store->out_of_memory)
        return;
    if (last && !last->inner && !part.inner && last->offset + last->bytes == part.offset) {
        last->bytes += part.bytes;
        return;
    }
    if (!last || builder->count == builder->capacity) {
        builder->capacity = 2 * builder->capacity + MOST_INLINED_PARTS;
        struct part *parts = realloc(builder->parts, builder->capacity * sizeof *parts);
        if ((builder->store->out_of_memory = !parts))
            return;
        builder->parts = parts;
    }
    builder->parts[builder->count++] = part;
}

struct part repeat_element(struct layout_store *store, const struct layout *element, int64_t count,
                           int64_t stride)
{
    if (!element || count == 0)
        return (struct part){0};
    const struct part only = part_of(element, 0);
    const int64_t reach =
        only.inner ? only.bytes / only.inner->size * only.inner->stride : only.bytes;
    if (element->parts == 1 && (count == 1 || reach == stride))
        return (struct part){only.offset, count * only.bytes, only.inner};
    /* The blocks of an indexed type all ask for the same. */
    struct stored_layout *made = store->first;
    if (!made || made->layout.offsets != element->offsets || made->layout.stride != stride) {
        if (!(made = allocate(store, 0)))
            return (struct part){0};
        made->layout = *element;
        made->layout.stride = stride;
    }
    return (struct part){0, count * element->size, &made->layout};
}

void builder_add_elements(struct builder *builder, int64_t offset, const struct layout *element,
                          int64_t count, int64_t stride)
{
    const bool inlined = element && count == 1 && element->parts <= MOST_INLINED_PARTS;
    for (int64_t i = 0; i < (inlined ? element->parts : 1); i++) {
        struct part part =
            inlined ? part_of(element, i) : repeat_element(builder->store, element, count, stride);
        part.offset += offset;
        builder_add(builder, part);
    }
}

const struct layout *builder_finish(struct builder *builder)
{
    const int64_t parts = builder->count;
    struct stored_layout *made = parts ? allocate(builder->store, 3 * parts + 1) : NULL;
    if (made) {
        int64_t *offsets = made->arrays, *starts = offsets + parts;
        const struct layout **inner = (void *)(starts + parts + 1);
        struct layout *layout = &made->layout;
        *layout = (struct layout){.parts = parts,
                                  .run = builder->parts[0].bytes,
                                  .offsets = offsets,
                                  .starts = starts,
                                  .store = builder->store};
        int64_t runs = starts[0] = 0;
        for (int64_t i = 0; i < parts; i++) {
            const struct part part = builder->parts[i];
            offsets[i] = part.offset;
            starts[i + 1] = layout->size += part.bytes;
            if ((inner[i] = part.inner))
                layout->inner = inner;
            if (part.inner || part.bytes != layout->run)
                layout->run = 0;
            runs += ceil_div(part.bytes, min64(part.bytes, mean_run(part.inner)));
        }
        layout->mean_run = layout->size / max64(runs, 1);
    }
    free(builder->parts);
    return made ? &made->layout : NULL;
}

const struct layout *layout_repeated(struct layout_store *store, const struct layout *element,
                                     int64_t count, int64_t stride)
{
    struct builder builder = {.store = store};
    builder_add_elements(&builder, 0, element, count, stride);
    return builder_finish(&builder);
}
