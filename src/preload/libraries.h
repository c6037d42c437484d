/* The program and its libraries as the loader has mapped them. Nothing here calls dlopen or dlsym,
 * so it may run while the loader is binding a symbol. */
#ifndef COLL_PRELOAD_LIBRARIES_H
#define COLL_PRELOAD_LIBRARIES_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct library {
    const char *path; /* empty for the program */
    uintptr_t base, start, end;
    const ElfW(Phdr) * segments;
    int segment_count;
    uintptr_t read_only_start, read_only_end; /* what the loader protects once it is bound */
    ElfW(Sym) * symbols;
    const char *names;
    size_t names_bytes;
    const uint32_t *gnu_hash, *hash;
    struct {
        const ElfW(Rela) * first, *end;
    } relocations[2];
};

/* In the order of loading, until `visit` returns true. Returns whether it did. */
bool libraries_visit(bool (*visit)(const struct library *library, void *context), void *context);
bool library_of(const void *address, struct library *library);
const struct library *own_library(void);

static inline bool library_holds(const struct library *library, const void *address)
{
    return (uintptr_t)address >= library->start && (uintptr_t)address < library->end;
}

/* These return NULL unless the library itself defines the name. */
ElfW(Sym) * library_symbol(const struct library *library, const char *name);
void *library_definition(const struct library *library, const char *name);
/* Whether any name that it defines or uses contains the text. */
bool library_mentions(const struct library *library, const char *text);

/* A place where a library keeps the address of another's symbol. */
struct import {
    const struct library *library;
    const ElfW(Rela) * relocation; /* NULL before the first */
    int table;
};

/* Start with only `library` set. */
bool import_next(struct import *import);
/* NULL if the library defines it itself. */
const char *import_name(const struct import *import);
bool import_is_weak(const struct import *import);
void *import_target(const struct import *import);
/* Returns false if the system keeps the place read-only. */
bool import_redirect(const struct import *import, const void *target);

/* Makes bytes of one of its segments writable, or again as the loader left them. */
bool library_unprotect(const struct library *library, const void *first, const void *end,
                       bool is_writable);

#endif
