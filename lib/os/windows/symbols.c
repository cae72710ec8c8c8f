/* Naming code from the COFF symbol table, which mingw-w64 leaves in a file until it is stripped. */
#include "os/inspect.h"
#include "os/windows/win32.h"

#include <wchar.h>

enum {
    SYMBOL_NAME_SIZE = 256
};

static const IMAGE_NT_HEADERS *headers_of(HMODULE module) {
    const char *base = (const char *)module;
    return (const void *)(base + ((const IMAGE_DOS_HEADER *)module)->e_lfanew);
}

static bool starts_at(const IMAGE_SYMBOL *symbol, const IMAGE_NT_HEADERS *headers, size_t offset) {
    int number = symbol->SectionNumber;
    return ISFCN(symbol->Type) && number > 0 && number <= headers->FileHeader.NumberOfSections &&
           IMAGE_FIRST_SECTION(headers)[number - 1].VirtualAddress + symbol->Value == offset;
}

/* A long name is in the strings that follow the table. */
static bool read_name(FILE *file, const IMAGE_FILE_HEADER *header, const IMAGE_SYMBOL *symbol,
                      char name[SYMBOL_NAME_SIZE]) {
    if (symbol->N.Name.Short)
        return memcpy(name, symbol->N.ShortName, sizeof symbol->N.ShortName);
    int64_t strings =
        header->PointerToSymbolTable + (int64_t)header->NumberOfSymbols * IMAGE_SIZEOF_SYMBOL;
    return !_fseeki64(file, strings + symbol->N.Name.Long, SEEK_SET) &&
           fread(name, 1, SYMBOL_NAME_SIZE - 1, file);
}

/* `name` comes zeroed. The table is not among what Windows loads. */
static bool find_symbol(const WCHAR *path, HMODULE module, size_t offset,
                        char name[SYMBOL_NAME_SIZE]) {
    const IMAGE_NT_HEADERS *headers = headers_of(module);
    const IMAGE_FILE_HEADER *header = &headers->FileHeader;
    FILE *file = _wfopen(path, L"rbN");
    if (!file)
        return false;
    bool found = false;
    DWORD count =
        _fseeki64(file, header->PointerToSymbolTable, SEEK_SET) ? 0 : header->NumberOfSymbols;
    IMAGE_SYMBOL symbol;
    for (DWORD i = 0, next = 0; !found && i < count && fread(&symbol, sizeof symbol, 1, file);
         i++) {
        if (i < next) /* more about the one before */
            continue;
        next = i + 1 + symbol.NumberOfAuxSymbols;
        found = starts_at(&symbol, headers, offset) && read_name(file, header, &symbol, name);
    }
    (void)fclose(file);
    return found;
}

bool pro__os_name_code(uintptr_t address, char *name, size_t size) {
    DWORD how =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE module;
    WCHAR path[MAX_PATH];
    if (!address || !GetModuleHandleExW(how, (const WCHAR *)address, &module) ||
        !GetModuleFileNameW(module, path, MAX_PATH))
        return false;
    size_t offset = address - (uintptr_t)module;
    char text[3 * MAX_PATH] = "";
    if (find_symbol(path, module, offset, text)) {
        (void)snprintf(name, size, "%s", text);
        return true;
    }
    const WCHAR *slash = wcsrchr(path, L'\\');
    WideCharToMultiByte(CP_UTF8, 0, slash ? slash + 1 : path, -1, text, sizeof text, NULL, NULL);
    (void)snprintf(name, size, "%s+0x%zx", text, offset);
    return true;
}
