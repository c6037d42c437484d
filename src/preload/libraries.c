#include "preload/libraries.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *at(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* The loader makes most of these addresses absolute, but not those of the kernel's own library. */
static void *table_at(const struct library *library, uintptr_t address)
{
    return at(address && address < library->base ? library->base + address : address);
}

static void read_tables(const ElfW(Dyn) * entry, struct library *library)
{
    uintptr_t values[DT_NUM] = {0}, gnu_hash = 0, without_symbol = 0;
    for (; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag < DT_NUM)
            values[entry->d_tag] = entry->d_un.d_val;
        else if (entry->d_tag == DT_GNU_HASH)
            gnu_hash = entry->d_un.d_val;
        else if (entry->d_tag == DT_RELACOUNT)
            without_symbol = entry->d_un.d_val;
    library->symbols = table_at(library, values[DT_SYMTAB]);
    library->names = table_at(library, values[DT_STRTAB]);
    library->names_bytes = values[DT_STRSZ];
    library->gnu_hash = table_at(library, gnu_hash);
    library->hash = table_at(library, values[DT_HASH]);
    const uintptr_t data = (uintptr_t)table_at(library, values[DT_RELA]),
                    calls = (uintptr_t)table_at(library, values[DT_JMPREL]);
    library->relocations[0].first = at(data + without_symbol * sizeof(ElfW(Rela)));
    library->relocations[0].end = at(data + values[DT_RELASZ]);
    library->relocations[1].first = at(calls);
    library->relocations[1].end = at(calls + values[DT_PLTRELSZ]);
}

struct visit {
    bool (*function)(const struct library *library, void *context);
    void *context;
};

static int read_library(struct dl_phdr_info *about, size_t size, void *context)
{
    (void)size;
    const struct visit *visit = context;
    const uintptr_t page_mask = -(uintptr_t)getpagesize();
    struct library library = {about->dlpi_name, about->dlpi_addr, .start = UINTPTR_MAX,
                              .segments = about->dlpi_phdr, about->dlpi_phnum};
    for (int i = 0; i < about->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &about->dlpi_phdr[i];
        const uintptr_t start = library.base + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            library.start = start < library.start ? start : library.start;
            library.end = end;
        } else if (segment->p_type == PT_GNU_RELRO) {
            library.read_only_start = start & page_mask;
            library.read_only_end = end & page_mask;
        } else if (segment->p_type == PT_DYNAMIC) {
            read_tables(at(start), &library);
        }
    }
    return library.symbols && visit->function(&library, visit->context);
}

bool libraries_visit(bool (*visit)(const struct library *library, void *context), void *context)
{
    return dl_iterate_phdr(read_library, &(struct visit){visit, context});
}

struct holder {
    const void *address;
    struct library *library;
};

static bool keep_if_holder(const struct library *library, void *context)
{
    const struct holder *holder = context;
    *holder->library = *library;
    return library_holds(library, holder->address);
}

bool library_of(const void *address, struct library *library)
{
    return libraries_visit(keep_if_holder, &(struct holder){address, library});
}

/* The first call comes before the program can have threads. */
const struct library *own_library(void)
{
    static struct library own;
    if (!own.symbols)
        library_of(&own, &own);
    return &own;
}

static bool defines(const struct library *library, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &library->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && strcmp(library->names + symbol->st_name, name) == 0;
}

/* The table has four numbers, a Bloom filter, the buckets, and a chain whose odd hashes end it. */
static uint32_t search_gnu_hash(const struct library *library, const char *name)
{
    const uint32_t *table = library->gnu_hash, bucket_count = table[0], first_hashed = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(uintptr_t) / sizeof *table);
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        const uint32_t link = buckets[bucket_count + index - first_hashed];
        if ((link | 1) == (hash | 1) && defines(library, index, name))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

ElfW(Sym) * library_symbol(const struct library *library, const char *name)
{
    uint32_t index = library->gnu_hash ? search_gnu_hash(library, name) : 0;
    if (!library->gnu_hash && library->hash)
        for (index = library->hash[1] - 1; index && !defines(library, index, name);)
            index--;
    return index ? &library->symbols[index] : NULL;
}

void *library_definition(const struct library *library, const char *name)
{
    const ElfW(Sym) *symbol = library_symbol(library, name);
    return symbol ? at(library->base + symbol->st_value) : NULL;
}

bool library_mentions(const struct library *library, const char *text)
{
    return memmem(library->names, library->names_bytes, text, strlen(text));
}

bool import_next(struct import *import)
{
    for (; import->table < 2; import->table++, import->relocation = NULL) {
        const ElfW(Rela) *next = import->relocation
                                     ? import->relocation + 1
                                     : import->library->relocations[import->table].first;
        for (; next != import->library->relocations[import->table].end; next++)
            if (ELF64_R_SYM(next->r_info)) {
                import->relocation = next;
                return true;
            }
    }
    return false;
}

static const ElfW(Sym) * symbol_of(const struct import *import)
{
    return &import->library->symbols[ELF64_R_SYM(import->relocation->r_info)];
}

const char *import_name(const struct import *import)
{
    const ElfW(Sym) *symbol = symbol_of(import);
    return symbol->st_shndx == SHN_UNDEF ? import->library->names + symbol->st_name : NULL;
}

bool import_is_weak(const struct import *import)
{
    return ELF64_ST_BIND(symbol_of(import)->st_info) == STB_WEAK;
}

static uintptr_t place_of(const struct import *import)
{
    return import->library->base + import->relocation->r_offset;
}

/* The place may be a copy of a shorter variable, in the program's own data. */
__attribute__((no_sanitize("address", "alignment"))) void *
import_target(const struct import *import)
{
    return at(*(const uintptr_t *)at(place_of(import)) - import->relocation->r_addend);
}

static int protection_at(const struct library *library, uintptr_t address)
{
    if (address >= library->read_only_start && address < library->read_only_end)
        return PROT_READ;
    for (int i = 0; i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        if (segment->p_type == PT_LOAD &&
            address - library->base - segment->p_vaddr < segment->p_memsz)
            return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                   (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return PROT_READ;
}

bool library_unprotect(const struct library *library, const void *first, const void *end,
                       bool is_writable)
{
    const uintptr_t page = (uintptr_t)first & -(uintptr_t)getpagesize();
    const int usual = protection_at(library, (uintptr_t)first);
    return usual & PROT_WRITE ||
           mprotect(at(page), (uintptr_t)end - page, usual | (is_writable ? PROT_WRITE : 0)) == 0;
}

bool import_redirect(const struct import *import, const void *target)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uintptr_t *place = at(place_of(import));
    pthread_mutex_lock(&lock);
    const bool may_write = library_unprotect(import->library, place, place + 1, true);
    if (may_write) {
        __atomic_store_n(place, (uintptr_t)target + import->relocation->r_addend, __ATOMIC_RELEASE);
        library_unprotect(import->library, place, place + 1, false);
    }
    pthread_mutex_unlock(&lock);
    return may_write;
}
