/* Naming a function from its file's symbol table. dladdr knows only exported functions, and nearly
 * every handler is static. */
#include "os/inspect.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Sym) elf_symbol;

typedef struct search {
    uintptr_t address;
    char *name;
    size_t size;
} search;

typedef struct image {
    const char *bytes;
    size_t size;
} image;

/* NULL unless the file holds that much, aligned for any of the structs above. */
static const void *table_at(const image *file, uint64_t offset, uint64_t size) {
    bool inside = offset <= file->size && size <= file->size - offset;
    return inside && offset % sizeof(uintptr_t) == 0 ? file->bytes + offset : NULL;
}

static bool name_from_table(const search *wanted, uintptr_t offset, const image *file,
                            const elf_section *table, const elf_section *strings) {
    const elf_symbol *symbols = table_at(file, table->sh_offset, table->sh_size);
    if (!symbols || strings->sh_offset > file->size ||
        strings->sh_size > file->size - strings->sh_offset)
        return false;
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        const elf_symbol *symbol = &symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_value != offset ||
            !symbol->st_name || symbol->st_name >= strings->sh_size)
            continue;
        size_t room = strings->sh_size - symbol->st_name;
        snprintf(wanted->name, wanted->size, "%.*s",
                 (int)(room < wanted->size ? room : wanted->size),
                 file->bytes + strings->sh_offset + symbol->st_name);
        return true;
    }
    return false;
}

static bool name_from_image(const search *wanted, uintptr_t offset, const image *file) {
    const elf_header *header = table_at(file, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    const elf_section *sections =
        table_at(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        const elf_section *table = &sections[i];
        if ((table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM) &&
            table->sh_link < header->e_shnum &&
            name_from_table(wanted, offset, file, table, &sections[table->sh_link]))
            return true;
    }
    return false;
}

static bool name_from_file(const search *wanted, uintptr_t offset, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    bool found = name_from_image(wanted, offset, &(image){bytes, size});
    munmap(bytes, size);
    return found;
}

static void name_by_offset(const search *wanted, uintptr_t offset, const char *path) {
    char target[1024] = "";
    if (readlink(path, target, sizeof target - 1) > 0)
        path = target;
    const char *slash = strrchr(path, '/');
    snprintf(wanted->name, wanted->size, "%.40s+0x%" PRIxPTR, slash ? slash + 1 : path, offset);
}

static int search_module(struct dl_phdr_info *module, size_t size, void *arg) {
    (void)size;
    const search *wanted = arg;
    uintptr_t offset = wanted->address - module->dlpi_addr;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const elf_segment *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz)
            continue;
        /* The program itself has no name here. */
        const char *path = module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe";
        if (!name_from_file(wanted, offset, path))
            name_by_offset(wanted, offset, path);
        return 1;
    }
    return 0;
}

bool pro__os_name_code(uintptr_t address, char *name, size_t size) {
    return dl_iterate_phdr(search_module, &(search){address, name, size});
}
