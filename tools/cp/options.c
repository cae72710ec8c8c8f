#include "options.h"

#include "quote.h"

#include <proactor/inspect.h>

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "usage: proactor-cp [-r] [--direct] [--sync] [--depth N] [OPTION...] SRC... DST\n"

enum {
    DEFAULT_DEPTH = 32,
    GREATEST_DEPTH = 1024,
    PRESERVE_USUAL = PRESERVE_MODE | PRESERVE_TIMES | PRESERVE_OWNER
};

enum long_only_option {
    OPTION_DIRECT = 256,
    OPTION_SYNC,
    OPTION_DEPTH,
    OPTION_VERSION,
    OPTION_PARENTS,
    OPTION_PRESERVE,
    OPTION_NO_PRESERVE,
    OPTION_REFLINK,
    OPTION_SPARSE
};

static const struct option long_options[] = {
    {"archive", no_argument, NULL, 'a'},
    {"depth", required_argument, NULL, OPTION_DEPTH},
    {"dereference", no_argument, NULL, 'L'},
    {"direct", no_argument, NULL, OPTION_DIRECT},
    {"force", no_argument, NULL, 'f'},
    {"help", no_argument, NULL, 'h'},
    {"interactive", no_argument, NULL, 'i'},
    {"link", no_argument, NULL, 'l'},
    {"no-clobber", no_argument, NULL, 'n'},
    {"no-dereference", no_argument, NULL, 'P'},
    {"no-preserve", required_argument, NULL, OPTION_NO_PRESERVE},
    {"no-target-directory", no_argument, NULL, 'T'},
    {"one-file-system", no_argument, NULL, 'x'},
    {"parents", no_argument, NULL, OPTION_PARENTS},
    {"preserve", optional_argument, NULL, OPTION_PRESERVE},
    {"recursive", no_argument, NULL, 'r'},
    {"reflink", optional_argument, NULL, OPTION_REFLINK},
    {"sparse", required_argument, NULL, OPTION_SPARSE},
    {"symbolic-link", no_argument, NULL, 's'},
    {"sync", no_argument, NULL, OPTION_SYNC},
    {"target-directory", required_argument, NULL, 't'},
    {"update", no_argument, NULL, 'u'},
    {"verbose", no_argument, NULL, 'v'},
    {"version", no_argument, NULL, OPTION_VERSION},
    /* Abbreviations that 1.0.0 took, and that would now be ambiguous. */
    {"de", required_argument, NULL, OPTION_DEPTH},
    {"r", no_argument, NULL, 'r'},
    {"re", no_argument, NULL, 'r'},
    {"s", no_argument, NULL, OPTION_SYNC},
    {"sy", no_argument, NULL, OPTION_SYNC},
    {"v", no_argument, NULL, OPTION_VERSION},
    {"ve", no_argument, NULL, OPTION_VERSION},
    {"ver", no_argument, NULL, OPTION_VERSION},
    {0}};

typedef struct keyword {
    const char *name;
    unsigned value;
} keyword;

static const keyword when_keywords[] = {
    {"auto", WHEN_AUTO}, {"always", WHEN_ALWAYS}, {"never", WHEN_NEVER}, {0}};

static const keyword attribute_keywords[] = {
    {"mode", PRESERVE_MODE},       {"timestamps", PRESERVE_TIMES},
    {"ownership", PRESERVE_OWNER}, {"links", PRESERVE_LINKS},
    {"xattr", PRESERVE_XATTRS},    {"context", PRESERVE_CONTEXT},
    {"all", PRESERVE_ALL},         {0}};

static void print_help(void) {
    printf(USAGE
           "\n"
           "Copies SRC to DST, or each SRC into the directory DST, with modes, times and holes.\n"
           "\n"
           "What to copy:\n"
           "  -r, -R, --recursive         copy directories, and recreate symlinks and special\n"
           "                              files instead of reading from them\n"
           "  -a, --archive               -r -P --preserve=all\n"
           "  -L, --dereference           follow every symlink in SRC\n"
           "  -H                          follow only the symlinks on the command line\n"
           "  -P, --no-dereference        follow no symlink in SRC\n"
           "  -d                          -P --preserve=links\n"
           "  -x, --one-file-system       leave out the contents of other file systems\n"
           "  -p                          --preserve=mode,ownership,timestamps\n"
           "  --preserve[=LIST]           also keep these: mode, timestamps, ownership, links,\n"
           "                              xattr, context, all\n"
           "  --no-preserve=LIST          do not keep these\n"
           "\n"
           "Where to:\n"
           "  -t, --target-directory DIR  copy every argument into DIR\n"
           "  -T, --no-target-directory   DST is the copy, even if it is a directory\n"
           "  --parents                   append the whole path of SRC to the directory\n"
           "\n"
           "If a file exists:\n"
           "  -n, --no-clobber            leave it\n"
           "  -u, --update                leave it unless SRC is newer\n"
           "  -i, --interactive           ask\n"
           "  -f, --force                 replace it if it cannot be opened, or with -l or -s\n"
           "\n"
           "How:\n"
           "  -l, --link                  make hard links instead of copies\n"
           "  -s, --symbolic-link         make symlinks instead of copies\n"
           "  --reflink[=WHEN]            share blocks: always, auto (without the flag) or never\n"
           "  --sparse=WHEN               make holes: always, auto (where SRC has them) or never\n"
           "  --direct                    bypass the page cache where the file system can\n"
           "  --sync                      finish only once the copy is durable\n"
           "  --depth N                   files, and blocks, in flight: 1 to %d (default %d)\n"
           "  -v, --verbose               name each copy on standard output\n"
           "  --help                      print this and exit\n"
           "  --version                   print the version and exit\n"
           "\n"
           "Shows its progress if standard error is a terminal. Exits with 0 only if nothing\n"
           "failed. PROACTOR_BACKEND=uring|epoll|poll chooses the backend.\n",
           GREATEST_DEPTH, DEFAULT_DEPTH);
}

static _Noreturn void exit_after_printing(void) {
    if (fflush(stdout) == 0)
        exit(EXIT_SUCCESS);
    perror("proactor-cp: standard output");
    exit(EXIT_FAILURE);
}

static _Noreturn void exit_with_usage(const char *mistake) {
    if (mistake)
        fprintf(stderr, "proactor-cp: %s\n", mistake);
    fputs(USAGE, stderr);
    exit(EXIT_FAILURE);
}

/* Ends a message that says what an option takes. */
static _Noreturn void exit_with_bad_value(const char *text) {
    fputs(" not '", stderr);
    print_escaped(stderr, text);
    fputs("'\n", stderr);
    exit(EXIT_FAILURE);
}

static unsigned parse_depth(const char *text) {
    char *end;
    long depth = strtol(text, &end, 10);
    if (*end || depth < 1 || depth > GREATEST_DEPTH) {
        fprintf(stderr, "proactor-cp: --depth takes 1 to %d,", GREATEST_DEPTH);
        exit_with_bad_value(text);
    }
    return (unsigned)depth;
}

/* Takes any unambiguous abbreviation. */
static unsigned parse_keyword(const char *option, const char *text, const keyword *keywords) {
    unsigned matches = 0, value = 0;
    for (const keyword *each = keywords; each->name; each++) {
        if (strncmp(each->name, text, strlen(text)) == 0) {
            matches++;
            value = each->value;
        }
    }
    if (matches == 1)
        return value;
    fprintf(stderr, "proactor-cp: %s takes", option);
    for (const keyword *each = keywords; each->name; each++)
        fprintf(stderr, "%s %s%s", each[1].name ? "" : " or", each->name,
                each[1].name && !each[2].name ? "" : ",");
    exit_with_bad_value(text);
}

static void preserve(cp_options *options, unsigned attributes) {
    options->preserved |= attributes;
    options->requested |= attributes;
    options->required |= attributes == PRESERVE_ALL ? 0 : attributes;
}

static void parse_preserve(cp_options *options, char *list) {
    while (list)
        preserve(options, parse_keyword("--preserve", strsep(&list, ","), attribute_keywords));
}

static void parse_no_preserve(cp_options *options, char *list) {
    while (list)
        options->preserved &=
            ~parse_keyword("--no-preserve", strsep(&list, ","), attribute_keywords);
    options->requested &= options->preserved;
    options->required &= options->preserved;
}

static void set_method(cp_options *options, cp_method method) {
    if (options->method != METHOD_COPY && options->method != method)
        exit_with_usage("cannot make both hard links and symlinks");
    options->method = method;
}

static void set_target(cp_options *options, cp_target target, const char *directory) {
    if (options->target != TARGET_EITHER && options->target != target)
        exit_with_usage("cannot combine -t and -T");
    if (options->destination)
        exit_with_usage("more than one target directory");
    options->target = target;
    options->destination = directory;
}

/* clang-format off */
static void take_option(cp_options *options, int option) {
    switch (option) {
    case 'r':
    case 'R': options->recursive = true; break;
    case 'L': options->follow = FOLLOW_ALL; break;
    case 'H': options->follow = FOLLOW_OPERANDS; break;
    case 'P': options->follow = FOLLOW_NONE; break;
    case 'x': options->one_file_system = true; break;
    case 'p': preserve(options, PRESERVE_USUAL); break;
    case 't': set_target(options, TARGET_DIRECTORY, optarg); break;
    case 'T': set_target(options, TARGET_NAME, NULL); break;
    case 'n': options->existing = EXISTING_KEEP; break;
    case 'i': options->existing = EXISTING_ASK; break;
    case 'u': options->update = true; break;
    case 'f': options->force = true; break;
    case 'l': set_method(options, METHOD_HARD_LINK); break;
    case 's': set_method(options, METHOD_SYMLINK); break;
    case 'v': options->verbose = true; break;
    case OPTION_DIRECT:      options->direct = true; break;
    case OPTION_SYNC:        options->sync = true; break;
    case OPTION_DEPTH:       options->depth = parse_depth(optarg); break;
    case OPTION_PARENTS:     options->parents = true; break;
    case OPTION_NO_PRESERVE: parse_no_preserve(options, optarg); break;
    /* clang-format on */
    case 'a':
        options->archive = options->recursive = true;
        options->follow = FOLLOW_NONE;
        preserve(options, PRESERVE_ALL);
        break;
    case 'd':
        options->follow = FOLLOW_NONE;
        preserve(options, PRESERVE_LINKS);
        break;
    case OPTION_PRESERVE:
        if (optarg)
            parse_preserve(options, optarg);
        else
            preserve(options, PRESERVE_USUAL);
        break;
    case OPTION_REFLINK:
        options->reflink = optarg ? parse_keyword("--reflink", optarg, when_keywords) : WHEN_ALWAYS;
        break;
    case OPTION_SPARSE:
        options->sparse = parse_keyword("--sparse", optarg, when_keywords);
        break;
    case 'h':
        print_help();
        exit_after_printing();
    case OPTION_VERSION:
        printf("proactor-cp %s\n", pro_version());
        exit_after_printing();
    default:
        exit_with_usage(NULL);
    }
}

static void take_operands(cp_options *options, char **operands, size_t count) {
    if (!count)
        exit_with_usage("missing source");
    if (!options->destination)
        options->destination = operands[--count];
    if (!count)
        exit_with_usage("missing destination");
    if (options->target == TARGET_NAME && count > 1)
        exit_with_usage("-T takes only one source");
    options->sources = operands;
    options->source_count = count;
}

cp_options options_parse(int argc, char **argv) {
    cp_options options = {.depth = DEFAULT_DEPTH, .preserved = PRESERVE_MODE | PRESERVE_TIMES};
    for (int option;
         (option = getopt_long(argc, argv, "adfhHilLnpPrRst:Tuvx", long_options, NULL)) != -1;)
        take_option(&options, option);
    take_operands(&options, argv + optind, (size_t)(argc - optind));

    if (options.reflink == WHEN_ALWAYS && options.sparse != WHEN_AUTO)
        exit_with_usage("--reflink=always needs --sparse=auto");
    if (options.parents && options.target == TARGET_NAME)
        exit_with_usage("cannot combine --parents and -T");
    if (options.parents)
        options.target = TARGET_DIRECTORY;
    if (options.follow == FOLLOW_DEFAULT)
        options.follow =
            options.recursive && options.method != METHOD_HARD_LINK ? FOLLOW_NONE : FOLLOW_ALL;
    if (options.existing == EXISTING_ASK) /* so that the questions come in order */
        options.depth = 1;
    return options;
}
