#include "shim/base/objects.h"

#include "shim/base/clock.h"
#include "shim/base/events.h"
#include "shim/base/locks.h"

// NOLINTNEXTLINE(*reserved-identifier): the linker defines it
extern const char __ehdr_start[] HIDDEN_SYMBOL;

// A child that is forked during each_object would inherit the loader's list lock, held.
static pthread_rwlock_t fork_guard = PTHREAD_RWLOCK_INITIALIZER;
static THREAD_LOCAL bool guard_taken;

static void objects_pin(void)
{
    // Other fork handlers run while this thread holds the guard for writing; then this fails.
    if (!guard_taken)
        pthread_rwlock_rdlock(&fork_guard);
}

static void objects_unpin(void)
{
    if (!guard_taken)
        pthread_rwlock_unlock(&fork_guard);
}

ON(before_fork)
{
    struct timespec deadline = deadline_after(SECONDS(1));
    guard_taken = pthread_rwlock_timedwrlock(&fork_guard, &deadline) == 0;
}

ON(forked_parent)
{
    if (guard_taken)
        pthread_rwlock_unlock(&fork_guard);
    guard_taken = false;
}

ON(forked_child)
{
    pthread_rwlock_init(&fork_guard, NULL);
    guard_taken = false;
}

struct visitor {
    bool (*visit)(const struct object *object, void *data);
    void *data;
};

static int describe_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct visitor *visitor = data;
    struct object object = {
        info->dlpi_name,  info->dlpi_addr, UINTPTR_MAX,    0, NULL, info->dlpi_phdr,
        info->dlpi_phnum, info->dlpi_adds, info->dlpi_subs};
    for (const ElfW(Phdr) *segment = object.segments;
         segment < object.segments + object.segment_count; segment++) {
        uintptr_t start = object.base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            object.dynamic = (const ElfW(Dyn) *)start;
        if (segment->p_type == PT_LOAD && start < object.start)
            object.start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > object.end)
            object.end = start + segment->p_memsz;
    }
    return visitor->visit(&object, visitor->data);
}

bool each_object(bool (*visit)(const struct object *object, void *data), void *data)
{
    note_rank_taken(RANK_LOADER);
    objects_pin();
    bool stopped = dl_iterate_phdr(describe_object, &(struct visitor){visit, data});
    objects_unpin();
    note_rank_released(RANK_LOADER);
    return stopped;
}

static bool holds_address(const struct object *object, void *data)
{
    struct object *wanted = data;
    if (wanted->start < object->start || wanted->start >= object->end)
        return false;
    *wanted = *object;
    return true;
}

bool object_at(const void *address, struct object *found)
{
    found->start = (uintptr_t)address;
    return each_object(holds_address, found);
}

static bool has_name(const struct object *object, void *data)
{
    struct object *wanted = data;
    if (!starts_with(file_name(object->path), wanted->path))
        return false;
    *wanted = *object;
    return true;
}

bool object_named(const char *prefix, struct object *found)
{
    found->path = prefix;
    return each_object(has_name, found);
}

const ElfW(Phdr) * segment_at(const struct object *object, uintptr_t address)
{
    for (const ElfW(Phdr) *segment = object->segments;
         segment < object->segments + object->segment_count; segment++)
        if (segment->p_type == PT_LOAD &&
            address - object->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

bool is_in_shim(const void *address)
{
    // The dynamic section follows the code.
    return (uintptr_t)address >= (uintptr_t)__ehdr_start &&
           (uintptr_t)address < (uintptr_t)_DYNAMIC;
}

RUNS_EARLY const ElfW(Dyn) * dynamic_entry(const struct object *object, int64_t tag)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

// The loader relocates most of these pointers in place, but not all, and none in the vDSO.
RUNS_EARLY static const void *dynamic_table(const struct object *object, int64_t tag)
{
    const ElfW(Dyn) *entry = dynamic_entry(object, tag);
    if (!entry)
        return NULL;
    uintptr_t address = entry->d_un.d_ptr;
    return (const void *)(address < object->base ? address + object->base : address);
}

const char *dynamic_text(const struct object *object, const ElfW(Dyn) * entry)
{
    return entry ? (const char *)dynamic_table(object, DT_STRTAB) + entry->d_un.d_val : NULL;
}

// A sanitizer's strcmp cannot run yet while that sanitizer is calling dlsym to set itself up.
RUNS_EARLY static bool equal(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

RUNS_EARLY static const ElfW(Sym) *
    matching(const struct object *object, uint32_t index, const char *name, const char *version)
{
    enum { HIDDEN = 0x8000 };
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_table(object, DT_SYMTAB) + index;
    const char *names = dynamic_table(object, DT_STRTAB);
    if (symbol->st_shndx == SHN_UNDEF || !equal(names + symbol->st_name, name))
        return NULL;
    const ElfW(Half) *versions = dynamic_table(object, DT_VERSYM);
    if (!versions || versions[index] <= VER_NDX_GLOBAL)
        return symbol;
    if (!version)
        return versions[index] & HIDDEN ? NULL : symbol;
    const ElfW(Verdef) *definition = dynamic_table(object, DT_VERDEF);
    while (definition && definition->vd_ndx != (versions[index] & ~HIDDEN))
        definition = definition->vd_next
                         ? (const void *)((const char *)definition + definition->vd_next)
                         : NULL;
    if (!definition)
        return NULL;
    const ElfW(Verdaux) *label = (const void *)((const char *)definition + definition->vd_aux);
    return equal(names + label->vda_name, version) ? symbol : NULL;
}

RUNS_EARLY static const ElfW(Sym) * search_gnu_hash(const struct object *object,
                                                    const uint32_t *table, const char *name,
                                                    const char *version)
{
    uint32_t hash = 5381, bucket_count = table[0], first_index = table[1], bloom_words = table[2];
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + bloom_words);
    const uint32_t *chain = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t stored = chain[index - first_index];
        const ElfW(Sym) *symbol =
            (stored | 1) == (hash | 1) ? matching(object, index, name, version) : NULL;
        if (symbol || stored & 1)
            return symbol;
    }
    return NULL;
}

RUNS_EARLY static const ElfW(Sym) * search_sysv_hash(const struct object *object,
                                                     const uint32_t *table, const char *name,
                                                     const char *version)
{
    uint32_t hash = 0, bucket_count = table[0];
    for (const char *c = name; *c; c++) {
        hash = (hash << 4) + (unsigned char)*c;
        hash = (hash ^ (hash >> 24 & 0xF0)) & 0x0FFFFFFF;
    }
    const uint32_t *buckets = table + 2, *chain = buckets + bucket_count;
    const ElfW(Sym) *symbol = NULL;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index && !symbol;
         index = chain[index])
        symbol = matching(object, index, name, version);
    return symbol;
}

RUNS_EARLY const ElfW(Sym) *
    object_symbol(const struct object *object, const char *name, const char *version)
{
    const uint32_t *table = dynamic_table(object, DT_GNU_HASH);
    if (table)
        return search_gnu_hash(object, table, name, version);
    table = dynamic_table(object, DT_HASH);
    return table ? search_sysv_hash(object, table, name, version) : NULL;
}

void *object_address(const struct object *object, const char *name, const char *version)
{
    const ElfW(Sym) *symbol = object_symbol(object, name, version);
    return symbol ? (void *)(object->base + symbol->st_value) : NULL;
}

void each_import(const struct object *object, void (*visit)(const char *symbol, void *data),
                 void *data)
{
    static const int64_t tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        const ElfW(Rela) *relocations = dynamic_table(object, tables[table][0]);
        const ElfW(Dyn) *size = dynamic_entry(object, tables[table][1]);
        for (size_t i = 0; relocations && size && i < size->d_un.d_val / sizeof *relocations; i++) {
            size_t index = ELF64_R_SYM(relocations[i].r_info);
            if (index && symbols[index].st_shndx == SHN_UNDEF)
                visit(names + symbols[index].st_name, data);
        }
    }
}

RUNS_EARLY void *next_definition(const char *name, size_t *size)
{
    // No lock: the search ends in libc or libdl, and start-up objects are never unloaded.
    const struct link_map *map = _r_debug.r_map;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    while (map && (map = map->l_next)) {
        struct object object = {.base = map->l_addr, .dynamic = map->l_ld};
        const ElfW(Sym) *symbol = object_symbol(&object, name, NULL);
        if (symbol && size)
            *size = symbol->st_size;
        if (symbol)
            return (void *)(object.base + symbol->st_value);
    }
    return NULL;
}

// Racing threads store the same word. An atomic would call into ThreadSanitizer.
RUNS_EARLY void *remembered_next(void **place, const char *name)
{
    void *volatile *word = place;
    if (!*word)
        *word = next_definition(name, NULL);
    return *word;
}
