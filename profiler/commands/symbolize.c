#include "sprof/symbolize.h"

#include <inttypes.h>
#include <string.h>

#include "commands.h"
#include "input_options.h"
#include "message.h"
#include "symbolize/addresses.h"

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"demangle", no_argument, NULL, 'C'},
    {"exe", required_argument, NULL, 'e'},
    {"addresses", no_argument, NULL, 'a'},
    {"functions", no_argument, NULL, 'f'},
    {"inlines", no_argument, NULL, 'i'},
    {"symfs", required_argument, NULL, OPTION_SYMFS},
    {"debug-dir", required_argument, NULL, OPTION_DEBUG_DIR},
    {0},
};

static const char usage[] =
    "Usage: sprof symbolize [OPTION...] BINARY [ADDRESS...]\n\n"
    "Prints the function, file and line of each address, and the functions that it was\n"
    "inlined into, as addr2line -afi does. Addresses are hexadecimal, as objdump shows them.\n"
    "With none given, they are read from standard input, one a line.\n\n"
    "  -C, --demangle            print C++ and Rust names as they were written\n"
    "  -e, --exe BINARY          name the binary as for addr2line; -a, -f and -i are always on\n"
    "      --symfs DIR           find BINARY and debug files below DIR, as if it were the root\n"
    "      --debug-dir DIR       also find debug files in DIR\n"
    "\nExamples:\n"
    "  sprof symbolize ./server 0x1189 11a0\n"
    "  sprof symbolize -C libapp.so < addresses.txt\n";

struct job {
    const char *binary;
    struct sprof_symbolize_options options;
    string_list debug_dirs;
    address_list addresses;
    struct sprof_symbolizer *symbolizer;
    struct sprof_error last_note;
};

static int take_option(struct job *job, int option, char **argv)
{
    switch (option) {
    case 'h':
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    case 'C':
        job->options.demangle = true;
        return KEEP_GOING;
    case 'e':
        job->binary = optarg;
        return KEEP_GOING;
    case 'a':
    case 'f':
    case 'i':
        return KEEP_GOING;
    case OPTION_SYMFS:
        job->options.symfs = optarg;
        return check_folder("--symfs", optarg);
    case OPTION_DEBUG_DIR:
        return add_folder(&job->debug_dirs, "--debug-dir", optarg);
    default:
        return option_error("symbolize", option, argv);
    }
}

static int parse(struct job *job, int argc, char **argv)
{
    for (int option; (option = getopt_long(argc, argv, ":hCe:afi", long_options, NULL)) != -1;) {
        int status = take_option(job, option, argv);
        if (status != KEEP_GOING)
            return status;
    }
    if (!job->binary && optind < argc)
        job->binary = argv[optind++];
    if (!job->binary)
        return usage_error("symbolize", "name the binary that the addresses are in");
    job->options.debug_dirs = (struct sprof_strings){job->debug_dirs.items, job->debug_dirs.count};
    for (int i = optind; i < argc; i++) {
        uint64_t address;
        if (!parse_address(argv[i], strlen(argv[i]), &address))
            return usage_error("symbolize", "\"%s\" is not a hexadecimal address", argv[i]);
        if (!sprof_vec_push(&job->addresses, address))
            return failure("out of memory");
    }
    return KEEP_GOING;
}

static int answer(struct job *job)
{
    struct sprof_error error;
    if (!sprof_symbolizer_write(job->symbolizer, job->addresses.items, job->addresses.count, stdout,
                                &error))
        return failure("%s", error.message);
    struct sprof_error note;
    if (sprof_symbolizer_note(job->symbolizer, &note) &&
        strcmp(note.message, job->last_note.message) != 0) {
        notice("%s", note.message);
        job->last_note = note;
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return failure("cannot write to standard output: %m");
    return EXIT_SUCCESS;
}

static int answer_input(struct job *job)
{
    struct address_reader reader = {0};
    while (!reader.at_end) {
        if (!read_addresses(&reader, &job->addresses))
            return failure("cannot read standard input: %m");
        if (answer(job) != EXIT_SUCCESS)
            return EXIT_FAILURE;
    }
    if (reader.bad_lines > 1)
        notice("%" PRIu64 " lines held no address, and were answered as address 0",
               reader.bad_lines);
    return reader.bad_lines > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int symbolize(struct job *job)
{
    struct sprof_error error;
    job->symbolizer = sprof_symbolizer_open(job->binary, &job->options, &error);
    if (!job->symbolizer)
        return failure("%s", error.message);
    int status = job->addresses.count > 0 ? answer(job) : answer_input(job);
    sprof_symbolizer_close(job->symbolizer);
    return status;
}

static int run_symbolize(int argc, char **argv)
{
    struct job job = {0};
    int status = parse(&job, argc, argv);
    if (status == KEEP_GOING)
        status = symbolize(&job);
    sprof_vec_free(&job.debug_dirs);
    sprof_vec_free(&job.addresses);
    return status;
}

const struct command symbolize_command = {
    "symbolize", "name addresses in a binary, as addr2line does", run_symbolize};
