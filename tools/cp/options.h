#ifndef CP_OPTIONS_H
#define CP_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

enum preserved_attributes {
    PRESERVE_MODE = 1 << 0, /* and access control lists */
    PRESERVE_TIMES = 1 << 1,
    PRESERVE_OWNER = 1 << 2,
    PRESERVE_LINKS = 1 << 3,
    PRESERVE_XATTRS = 1 << 4,
    PRESERVE_CONTEXT = 1 << 5,
    PRESERVE_ALL = (1 << 6) - 1
};

typedef enum cp_method {
    METHOD_COPY,
    METHOD_HARD_LINK,
    METHOD_SYMLINK
} cp_method;

/* Which symlinks among the sources are followed. */
typedef enum cp_follow {
    FOLLOW_DEFAULT, /* only while parsing */
    FOLLOW_NONE,
    FOLLOW_OPERANDS,
    FOLLOW_ALL
} cp_follow;

typedef enum cp_existing {
    EXISTING_OVERWRITE,
    EXISTING_KEEP,
    EXISTING_ASK
} cp_existing;

/* What the destination on the command line is. */
typedef enum cp_target {
    TARGET_EITHER,
    TARGET_DIRECTORY, /* a directory to copy into */
    TARGET_NAME       /* the name of the copy */
} cp_target;

typedef enum cp_when {
    WHEN_AUTO,
    WHEN_ALWAYS,
    WHEN_NEVER
} cp_when;

typedef struct cp_options {
    bool recursive;
    bool direct;
    bool sync;
    bool update;
    bool force;
    bool verbose;
    bool one_file_system;
    bool parents;
    bool archive;
    cp_method method;
    cp_follow follow;
    cp_existing existing;
    cp_target target;
    cp_when reflink;
    cp_when sparse;

    /* Sets of preserved_attributes, each within the one before. */
    unsigned preserved;
    unsigned requested; /* by a flag, and not just by default */
    unsigned required;  /* by name, and not just by "all" */

    unsigned depth;
    char **sources;
    size_t source_count;
    const char *destination;
} cp_options;

/* Exits after --help, --version or a mistake. */
cp_options options_parse(int argc, char **argv);

/* Whether data must pass through this process, because the kernel might share blocks or treat zeros
 * otherwise than was asked. */
static inline bool copies_through_memory(const cp_options *options) {
    return options->reflink == WHEN_NEVER || options->sparse != WHEN_AUTO;
}

/* Whether a destination that exists might be left alone. */
static inline bool may_skip_existing(const cp_options *options) {
    return options->update || options->existing != EXISTING_OVERWRITE;
}

#endif
