#include "preload/dispatch.h"

#include "base/error.h"
#include "preload/back_end.h"
#include "preload/program_mpi.h"
#include "preload/tools.h"

#include <dlfcn.h>

/* A tool that finds the MPI by dlsym looks like a stub too, and must not get coll's requests. */
static bool is_in_stub(const struct entry *entry, const void *definition)
{
    struct library library;
    return library_of(definition, &library) && is_stub_of_mpi(&library) &&
           !(entry->is_for_requests && mpi_is_linked());
}

static any_function *conclude(const struct entry *entry, any_function *destination)
{
    dlerror(); /* the searches that failed are no business of the program's */
    if (!destination)
        warn_once(true, "%s was called, but no MPI that has it is loaded", entry->symbol);
    return destination;
}

any_function *dispatch_first_call(struct entry *entry, bool is_wanted)
{
    void *next = next_definition(entry->symbol);
    any_function *destination = function_at(next);
    if (next && is_wanted && !is_in_stub(entry, next)) {
        any_function *wrapper = back_end_wrapper(entry);
        if (!tool_adopt_at(next, entry->symbol) && wrapper)
            destination = wrapper;
    }
    if (destination)
        __atomic_store_n(&entry->destinations[is_wanted], destination, __ATOMIC_RELEASE);
    return conclude(entry, destination);
}

static any_function *destination_for(const struct entry *entry, const struct library *library)
{
    void *own = dlsym(RTLD_NEXT, entry->symbol);
    const bool was_global = own && (mpi_is_linked() || is_in_stub(entry, own));
    void *scope = was_global ? NULL : dlopen(library->path, RTLD_LAZY | RTLD_NOLOAD);
    if (scope) {
        own = dlsym(scope, entry->symbol);
        dlclose(scope);
    }
    return is_in_stub(entry, own) ? function_at(own) : entry->direct;
}

struct importer {
    const void *target;
    int skip;
    struct library library;
};

static bool find_importer(const struct library *library, void *context)
{
    struct importer *importer = context;
    importer->library = *library;
    for (struct import import = {.library = library}; import_next(&import);)
        if (import_target(&import) == importer->target)
            return importer->skip-- == 0;
    return false;
}

/* A call that ends a function returns to another library, so then any that has bound it counts. */
any_function *dispatch_by_caller(const struct entry *entry, const void *caller)
{
    any_function *destination = NULL;
    for (int kept = 0;;) {
        struct importer found = {address_of(entry->by_caller), .skip = kept};
        if (!libraries_visit(find_importer, &found))
            return conclude(entry, destination ? destination : entry->direct);
        any_function *own = destination_for(entry, &found.library);
        bool is_redirected = true;
        for (struct import import = {.library = &found.library}; import_next(&import);)
            if (import_target(&import) == found.target)
                is_redirected &= import_redirect(&import, address_of(own));
        kept += !is_redirected;
        if (!destination || library_holds(&found.library, caller))
            destination = own;
    }
}

any_function *dispatch_for_tool(struct entry *entry)
{
    if (!entry->destination_of_tools) {
        any_function *own = definition_beneath_tools(entry->symbol);
        any_function *wrapper = own ? back_end_wrapper(entry) : NULL;
        entry->destination_of_tools = conclude(entry, wrapper ? wrapper : own);
    }
    return entry->destination_of_tools;
}
