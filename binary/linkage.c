#include "binary/linkage.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <glob.h>
#include <stdlib.h>

#include "binary/binary.h"
#include "binary/symbol_names.h"

static void read_dynamic_section(struct library *library, Elf *elf, Elf_Scn *section, size_t names)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        const char *text = elf_strptr(elf, names, entry.d_un.d_val);
        if (entry.d_tag == DT_NEEDED && text)
            APPEND(library->needed, copy(text));
        else if (entry.d_tag == DT_SONAME)
            library->soname = copy(text);
        else if (entry.d_tag == DT_RPATH)
            library->rpath = copy(text);
        else if (entry.d_tag == DT_RUNPATH)
            library->runpath = copy(text);
    }
}

static const char *read_sections(struct library *library, Elf *elf)
{
    const char *damaged = "it is damaged or cut short";
    uint64_t size = library->file.bytes;
    size_t count = 0, names;
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &count) != 0)
        return damaged;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return NULL; // CUDA has no such host
    library->machine = header.e_machine;
    library->is_object = header.e_type == ET_REL;
    if (!count)
        return header.e_shoff ? damaged : "it has no section table, where device code is found";
    if (elf_getshdrstrndx(elf, &names) != 0)
        return damaged;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr about;
        if (!gelf_getshdr(section, &about) || !elf_strptr(elf, names, about.sh_name))
            return damaged;
        // A cubin has further kinds of section that take no room in the file.
        bool takes_room = about.sh_type != SHT_NOBITS && about.sh_type < SHT_LOPROC;
        if (takes_room && (about.sh_offset > size || about.sh_size > size - about.sh_offset))
            return damaged;
        if (about.sh_type == SHT_DYNAMIC)
            read_dynamic_section(library, elf, section, about.sh_link);
    }
    return NULL;
}

const char *read_linkage(struct library *library)
{
    Elf *elf = elf_begin(library->file.descriptor, ELF_C_READ_MMAP, NULL);
    const char *problem = read_sections(library, elf);
    const void *id;
    ssize_t length = problem ? 0 : dwelf_elf_gnu_build_id(elf, &id);
    if (length > 0 && length <= 64)
        library->file.build_id = write_hex(id, length, pool_alloc(2 * length + 1));
    elf_end(elf);
    return problem;
}

struct search {
    const char *name, *sysroot;
    text_list places;
};

static void add_folder(struct search *search, const char *folder)
{
    APPEND(search->places, local_path(search->sysroot, format("%s/%s", folder, search->name)));
}

// `list` has colons between its folders, and may be NULL.
static void add_folders(struct search *search, const char *list, const struct library *origin)
{
    for (char *rest = copy(list), *folder; rest && (folder = strtok_r(rest, ":", &rest));) {
        bool is_relative = starts_with(folder, "$ORIGIN") || starts_with(folder, "${ORIGIN}");
        if (is_relative && origin)
            APPEND(search->places, format("%s%s/%s", folder_of(origin->file.path),
                                          folder + strcspn(folder, "/"), search->name));
        else
            add_folder(search, folder);
    }
}

static void add_configured_folders(struct search *search, const char *pattern, int depth)
{
    glob_t files;
    if (depth > 4 || glob(format("%s%s", search->sysroot ?: "", pattern), 0, NULL, &files) != 0)
        return;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct buffer content = {0};
        char *rest = read_text_file(files.gl_pathv[i], &content) ? NULL : content.data;
        for (char *line; rest && (line = strtok_r(rest, "\r\n", &rest));) {
            line += strspn(line, " \t");
            bool is_include = starts_with(line, "include");
            line += is_include ? strlen("include") + strspn(line + strlen("include"), " \t") : 0;
            line[strcspn(line, " \t#")] = '\0';
            if (is_include)
                add_configured_folders(search, *line == '/' ? line : format("/etc/%s", line),
                                       depth + 1);
            else if (*line == '/')
                add_folder(search, line);
        }
        buffer_free(&content);
    }
    globfree(&files);
}

text_list places_to_search(const struct library *user, const char *name, const char *sysroot)
{
    struct search search = {name, sysroot};
    if (strchr(name, '/')) {
        APPEND(search.places, *name == '/' ? local_path(sysroot, name) : name);
        return search.places;
    }
    for (const struct library *loader = user->runpath ? NULL : user; loader;
         loader = loader->loaded_by)
        add_folders(&search, loader->runpath ? NULL : loader->rpath, loader);
    add_folders(&search, getenv("LD_LIBRARY_PATH"), NULL);
    add_folders(&search, user->runpath, user);
    add_configured_folders(&search, "/etc/ld.so.conf", 0);
    add_folders(&search, "/lib64:/usr/lib64:/lib:/usr/lib", NULL);
    return search.places;
}
