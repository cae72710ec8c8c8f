/* dladdr reads a Mach-O file's whole symbol table, so it knows static functions too. */
#include "os/inspect.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

bool pro__os_name_code(uintptr_t address, char *name, size_t size) {
    Dl_info found;
    if (!dladdr((const void *)address, &found))
        return false;
    const char *slash = strrchr(found.dli_fname, '/');
    if (found.dli_sname && (uintptr_t)found.dli_saddr == address)
        snprintf(name, size, "%s", found.dli_sname);
    else
        snprintf(name, size, "%.40s+0x%" PRIxPTR, slash ? slash + 1 : found.dli_fname,
                 address - (uintptr_t)found.dli_fbase);
    return true;
}
