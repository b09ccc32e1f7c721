#include "binary/binary.h"
#include "binary/symbol_names.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *tidy_path(const char *path)
{
    char *tidy = copy(path), *start = tidy + (*path == '/'), *out = start;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && starts_with(path, "..") && out > start && !starts_with(start, "..")) {
            while (out > start && *--out != '/')
                continue;
        } else if (length != 1 || *path != '.') {
            if (out > start)
                *out++ = '/';
            out = mempcpy(out, path, length);
        }
    }
    *out = '\0';
    return tidy;
}

const char *local_path(const char *sysroot, const char *path)
{
    enum { MAX_LINKS = 40 };
    char target[PATH_MAX];
    if (!sysroot)
        return path;
    // An absolute link in a container's tree would lead out of it.
    size_t done = 0;
    for (int links = 0; path[done] && links < MAX_LINKS;) {
        size_t end = done + 1 + strcspn(path + done + 1, "/");
        ssize_t length = readlink(format("%s%.*s", sysroot, (int)end, path), target, sizeof target);
        if (length > 0) {
            path = tidy_path(format("%.*s/%.*s%s", *target == '/' ? 0 : (int)done, path,
                                    (int)length, target, path + end));
            links++;
        }
        done = length > 0 ? 0 : end;
    }
    return format("%s%s", sysroot, path);
}

static bool is_traced_file(Elf *elf, const struct stat *status, const struct binary_id *id)
{
    if (!id->build_id)
        return status->st_size == id->bytes && status->st_mtime == id->modified;
    const unsigned char *bytes;
    const char *hex = "";
    ssize_t length = dwelf_elf_gnu_build_id(elf, (const void **)&bytes);
    for (ssize_t i = 0; i < length && i < 64; i++)
        hex = format("%s%02x", hex, bytes[i]);
    return strcmp(hex, id->build_id) == 0;
}

bool is_c_runtime(const char *path)
{
    static const char *const prefixes[] = {"libc.so", "libc-",     "ld-",     "libpthread",
                                           "libdl",   "libm.so",   "libm-",   "librt",
                                           "libutil", "libstdc++", "libgcc_s"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(file_name(path), prefixes[i]))
            return true;
    return false;
}

static struct binary *open_file(const char *path, const struct binary_id *id, const char *sysroot)
{
    struct stat status;
    struct binary *binary = id->descriptor || (stat(path, &status) == 0 && S_ISREG(status.st_mode))
                                ? calloc(1, sizeof *binary)
                                : NULL;
    if (!binary)
        return NULL;
    binary->sysroot = sysroot;
    binary->debug_path = strdup(format(":.debug:%s/usr/lib/debug:/usr/lib/debug", sysroot ?: ""));
    binary->callbacks = (Dwfl_Callbacks){.find_debuginfo = dwfl_standard_find_debuginfo,
                                         .section_address = dwfl_offline_section_address,
                                         .debuginfo_path = &binary->debug_path};
    binary->session = dwfl_begin(&binary->callbacks);
    int fd = id->descriptor ? dup(id->descriptor) : -1; // libdw closes it
    Dwfl_Module *module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
    if (!module && fd >= 0)
        close(fd);
    Dwarf_Addr bias;
    binary->elf = module ? dwfl_module_getelf(module, &bias) : NULL;
    if (!binary->elf || !elf64_getehdr(binary->elf) ||
        (!id->descriptor && !is_traced_file(binary->elf, &status, id))) {
        binary_close(binary);
        return NULL;
    }
    binary->is_object = elf64_getehdr(binary->elf)->e_type == ET_REL;
    // Its debug information is large, and its frames explain nothing.
    binary->dwarf = is_c_runtime(path) ? NULL : dwfl_module_getdwarf(module, &bias);
    binary->symbols = symbol_table_of(binary->elf, SHT_SYMTAB);
    if (!binary->symbols.count && binary->dwarf)
        binary->symbols = symbol_table_of(dwarf_getelf(binary->dwarf), SHT_SYMTAB);
    if (!binary->symbols.count)
        binary->symbols = symbol_table_of(binary->elf, SHT_DYNSYM);
    return binary;
}

struct binary *binary_open(const struct binary_id *id, const char *sysroot)
{
    const char *path = unescape_path(id->path);
    if (id->descriptor)
        return open_file(path, id, sysroot);
    if (*path != '/')
        return NULL;
    // A container also sees files that the host has mounted into it.
    return (sysroot ? open_file(local_path(sysroot, path), id, sysroot) : NULL)
               ?: open_file(path, id, sysroot);
}

const char *find_other_copy(const struct binary_id *id, const char *path, const char *sysroot)
{
    char real[PATH_MAX];
    struct stat status;
    const char *local = local_path(sysroot, unescape_path(path));
    if (!realpath(local, real) || stat(real, &status) != 0)
        return NULL;
    struct binary *same = open_file(real, id, sysroot);
    binary_close(same);
    if (same || (!id->build_id && status.st_size == id->bytes))
        return NULL;
    return format("%s%s", folder_of(path), file_name(real));
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    dwfl_end(binary->session);
    json_decref(binary->units);
    json_decref(binary->sources);
    json_decref(binary->includes);
    free(binary->debug_path);
    free(binary);
}

static struct section bytes_in_object(const struct binary *binary, uint64_t address)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || !(header->sh_flags & SHF_ALLOC) ||
            address - header->sh_addr >= header->sh_size)
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        uint64_t offset = address - header->sh_addr;
        if (data && data->d_buf && offset < data->d_size)
            return (struct section){(const unsigned char *)data->d_buf + offset, address,
                                    data->d_size - offset};
    }
    return (struct section){0};
}

struct section binary_bytes_at(const struct binary *binary, uint64_t address)
{
    if (binary->is_object)
        return bytes_in_object(binary, address);
    size_t file_size, count = 0;
    const unsigned char *file = (const unsigned char *)elf_rawfile(binary->elf, &file_size);
    const Elf64_Phdr *segments = elf64_getphdr(binary->elf);
    elf_getphdrnum(binary->elf, &count);
    for (size_t i = 0; file && segments && i < count; i++) {
        const Elf64_Phdr *segment = &segments[i];
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz &&
            segment->p_offset <= file_size && segment->p_filesz <= file_size - segment->p_offset)
            return (struct section){file + segment->p_offset + offset, address,
                                    segment->p_filesz - offset};
    }
    return (struct section){0};
}

uint64_t binary_pointer_at(const struct binary *binary, uint64_t address)
{
    uint64_t pointer = 0;
    struct section bytes = binary_bytes_at(binary, address);
    if (bytes.size >= sizeof pointer)
        memcpy(&pointer, bytes.data, sizeof pointer);
    if (pointer)
        return pointer;
    // Some linkers leave the value only in the relocation.
    struct section section = binary_section(binary, ".rela.dyn");
    struct symbol_table symbols = symbol_table_of(binary->elf, SHT_DYNSYM);
    Elf64_Rela relocation;
    for (size_t offset = 0; offset + sizeof relocation <= section.size;
         offset += sizeof relocation) {
        memcpy(&relocation, section.data + offset, sizeof relocation);
        size_t index = ELF64_R_SYM(relocation.r_info);
        if (relocation.r_offset == address && index < symbols.count)
            return symbols.entries[index].st_value + relocation.r_addend;
    }
    return 0;
}

struct section binary_section(const struct binary *binary, const char *name)
{
    size_t names = 0;
    elf_getshdrstrndx(binary->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || !same_text(elf_strptr(binary->elf, names, header->sh_name), name))
            continue;
        struct section bytes = binary_bytes_at(binary, header->sh_addr);
        bytes.size = bytes.size < header->sh_size ? bytes.size : header->sh_size;
        return bytes;
    }
    return (struct section){0};
}

struct symbol_table symbol_table_of(Elf *elf, Elf64_Word type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const Elf_Data *data =
            header && header->sh_type == type ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf)
            return (struct symbol_table){data->d_buf, data->d_size / sizeof(Elf64_Sym), elf,
                                         header->sh_link};
    }
    return (struct symbol_table){0};
}

uint64_t symbol_address(const struct binary *binary, const Elf64_Sym *symbol)
{
    const Elf64_Shdr *section =
        binary->is_object ? elf64_getshdr(elf_getscn(binary->elf, symbol->st_shndx)) : NULL;
    return symbol->st_value + (section ? section->sh_addr : 0);
}

const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    return elf_strptr(table->elf, table->names, symbol->st_name) ?: "";
}

const char *source_path(Dwarf_Die *unit, const char *name)
{
    Dwarf_Attribute attribute;
    if (!name)
        return NULL;
    const char *folder =
        *name == '/' ? NULL
                     : dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    return tidy_path(join(folder, "/", name));
}
