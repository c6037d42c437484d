#include "preload/tools.h"

#include "preload/libraries.h"
#include "preload/program_mpi.h"

#include <stdio.h>
#include <strings.h>

/* The symbol whose profiling name this is, or NULL. */
static const char *profiled_symbol(const struct import *import)
{
    const char *name = import_name(import);
    return name && (*name | ' ') == 'p' && strncasecmp(name + 1, "mpi_", 4) == 0 ? name + 1 : NULL;
}

/* Where a library's calls of the symbol's profiling name go, or NULL if it makes none. */
static void *profiled_target(const struct library *library, const char *symbol)
{
    for (struct import import = {.library = library}; import_next(&import);) {
        const char *profiled = profiled_symbol(&import);
        if (profiled && strcmp(profiled, symbol) == 0)
            return import_target(&import);
    }
    return NULL;
}

/* A tool's wrapper for Fortran may go on by way of C, if it wraps the function there too. */
static void *target_beneath(const struct library *library, const char *symbol)
{
    void *target = profiled_target(library, symbol);
    const struct entry *entry = target ? NULL : entry_named(symbol);
    if (!entry || *entry->wrapper == 'M')
        return target;
    char in_c[64];
    snprintf(in_c, sizeof in_c, "MPI_%c%s", entry->wrapper[4] - 'a' + 'A', entry->wrapper + 5);
    return library_symbol(library, in_c) ? profiled_target(library, in_c) : NULL;
}

static bool calls_coll_for(const struct library *library, const char *symbol)
{
    return library_holds(own_library(), target_beneath(library, symbol));
}

/* Returns whether it has redirected any. */
static bool redirect(const struct library *library, bool all_for_requests)
{
    bool any = false;
    for (struct import import = {.library = library}; import_next(&import);) {
        const char *symbol = profiled_symbol(&import);
        const bool is_wrapped = symbol && library_symbol(library, symbol);
        const struct entry *entry =
            is_wrapped || (symbol && all_for_requests) ? entry_named(symbol) : NULL;
        if (entry && (is_wrapped || entry->is_for_requests) && import_target(&import))
            any |= import_redirect(&import, address_of(entry->for_tools));
    }
    return any;
}

/* A tool may come to hold coll's requests, so all its calls on requests must come here too. */
static void adopt(const struct library *library)
{
    if (redirect(library, false))
        redirect(library, true);
}

/* A library that the loader searches after the MPI gets no calls. */
static bool adopt_before_mpi(const struct library *library, void *unused)
{
    (void)unused;
    const bool is_mpi = library_symbol(library, "PMPI_Bcast");
    if (!is_mpi)
        adopt(library);
    return is_mpi;
}

void tools_adopt(void)
{
    libraries_visit(adopt_before_mpi, NULL);
}

static bool is_tool_for(const struct library *library, const char *symbol)
{
    return !library_symbol(library, "PMPI_Bcast") && target_beneath(library, symbol);
}

bool tool_adopt_at(const void *definition, const char *symbol)
{
    struct library library;
    if (!library_of(definition, &library) || !is_tool_for(&library, symbol))
        return false;
    if (!calls_coll_for(&library, symbol))
        adopt(&library);
    return calls_coll_for(&library, symbol);
}

struct search {
    const char *symbol;
    void *found;
};

static bool find_first(const struct library *library, void *context)
{
    struct search *search = context;
    void *definition = library_definition(library, search->symbol);
    if (definition && library->base != own_library()->base &&
        !calls_coll_for(library, search->symbol))
        search->found = definition;
    return definition;
}

bool reaches_coll(const char *symbol)
{
    struct search search = {.symbol = symbol};
    libraries_visit(find_first, &search);
    return !search.found;
}

static bool find_beneath(const struct library *library, void *context)
{
    struct search *search = context;
    search->found = library_definition(library, search->symbol);
    if (search->found && (library->base == own_library()->base ||
                          is_tool_for(library, search->symbol) || is_stub_of_mpi(library)))
        search->found = NULL;
    return search->found;
}

any_function *definition_beneath_tools(const char *symbol)
{
    struct search search = {symbol, next_definition(symbol)};
    struct library library;
    if (library_of(search.found, &library) && is_tool_for(&library, symbol))
        libraries_visit(find_beneath, &search);
    return function_at(search.found);
}
