#include "preload/dispatch.h"

#include "base/error.h"
#include "preload/back_end.h"
#include "preload/program_mpi.h"
#include "preload/tools.h"

#include <dlfcn.h>

static bool is_in_stub(const void *definition)
{
    struct library library;
    return library_of(definition, &library) && is_stub_of_mpi(&library) && !mpi_is_global();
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
    if (next && is_wanted && !is_in_stub(next)) {
        any_function *wrapper = back_end_wrapper(entry);
        if (!tool_adopt_at(next, entry->symbol) && wrapper)
            destination = wrapper;
    }
    if (destination)
        entry->destinations[is_wanted] = destination;
    return conclude(entry, destination);
}

any_function *dispatch_by_caller(const struct entry *entry, const void *caller)
{
    struct library library;
    if (!library_of(caller, &library))
        return entry->direct;
    void *own = dlsym(RTLD_NEXT, entry->symbol);
    void *scope = own ? NULL : dlopen(library.path, RTLD_LAZY | RTLD_NOLOAD);
    if (scope) {
        own = dlsym(scope, entry->symbol);
        dlclose(scope);
    }
    any_function *destination = own && is_in_stub(own) ? function_at(own) : entry->direct;
    for (struct import import = {.library = &library}; import_next(&import);)
        if (import_target(&import) == address_of(entry->by_caller))
            import_redirect(&import, address_of(destination));
    return conclude(entry, destination);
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
