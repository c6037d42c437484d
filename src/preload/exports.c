#include "preload/exports.h"

#include "preload/program_mpi.h"

#include <sys/auxv.h>

/* The older hash table tells how many symbols there are. */
static bool open_table(bool is_open)
{
    const struct library *own = own_library();
    return library_unprotect(own, own->symbols, own->symbols + own->hash[1], is_open);
}

/* The loader passes over a symbol of value 0. Fortran's functions may yet come, with a plugin. */
static bool hide_what_mpi_lacks(const struct library *library, void *unused)
{
    static atomic_bool is_done;
    (void)unused;
    if (is_done)
        return true;
    if (!library_symbol(library, "PMPI_Bcast") || !*library->path)
        return false;
    if (atomic_exchange(&is_done, true) || !open_table(true))
        return true;
    for (struct entry *const *entry = entries; *entry; entry++)
        if (*(*entry)->wrapper == 'M' && !library_symbol(library, (*entry)->symbol))
            library_symbol(own_library(), (*entry)->symbol)->st_value = 0;
    open_table(false);
    return true;
}

struct definitions {
    const char *symbol;
    int stubs, others;
    void *stub;
};

static bool count_definition(const struct library *library, void *context)
{
    struct definitions *found = context;
    void *definition =
        library->base == own_library()->base ? NULL : library_definition(library, found->symbol);
    if (definition && is_stub_of_mpi(library)) {
        found->stubs++;
        found->stub = definition;
    } else if (definition) {
        found->others++;
    }
    return false;
}

static any_function *resolve(const struct entry *entry)
{
    struct definitions found = {.symbol = entry->symbol};
    libraries_visit(hide_what_mpi_lacks, NULL); /* which may have come with a plugin */
    libraries_visit(count_definition, &found);
    if (!found.stubs)
        return found.others ? entry->direct : NULL;
    return found.stubs + found.others == 1 ? function_at(found.stub) : entry->by_caller;
}

/* dlsym would give NULL with no error, which crashes Python's ctypes. Only the loader gets that. */
any_function *exports_resolve(const struct entry *entry, const void *asker)
{
    any_function *found = resolve(entry);
    struct library library;
    return found || (library_of(asker, &library) && library.base == getauxval(AT_BASE))
               ? found
               : entry->by_caller;
}

/* Those that were bound before this library could start. */
static bool resolve_weak_imports(const struct library *library, void *unused)
{
    (void)unused;
    const struct library *own = own_library();
    for (struct import import = {.library = library};
         library->base != own->base && import_next(&import);) {
        const struct entry *entry = library_holds(own, import_target(&import)) &&
                                            import_is_weak(&import) && import_name(&import)
                                        ? entry_named(import_name(&import))
                                        : NULL;
        if (entry && !resolve(entry))
            import_redirect(&import, NULL);
    }
    return false;
}

/* The linker cannot make the symbols indirect: the program's libraries are bound before this one is
 * ready to answer. */
void exports_start(void)
{
    const struct library *own = own_library();
    if (open_table(true)) {
        for (struct entry *const *entry = entries; *entry; entry++) {
            ElfW(Sym) *symbol = library_symbol(own, (*entry)->symbol);
            symbol->st_value = (uintptr_t)(*entry)->resolver - own->base;
            symbol->st_info = ELF64_ST_INFO(STB_GLOBAL, STT_GNU_IFUNC);
        }
        open_table(false);
    }
    libraries_visit(hide_what_mpi_lacks, NULL);
    libraries_visit(resolve_weak_imports, NULL);
}
