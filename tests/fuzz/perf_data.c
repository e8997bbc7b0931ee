/* perf.data, from its bytes to each output. */
#include "fuzz/outputs.h"
#include "fuzz/target.h"
#include "harness/files.h"
#include "import/perf_file.h"
#include "unwind/unwind.h"

static bool run(const uint8_t *data, size_t size)
{
    if (size < CHOICE_SIZE)
        return false;
    write_input_file(data + CHOICE_SIZE, size - CHOICE_SIZE);
    return make_chosen_output(data);
}

static void add_events(struct perf_file *file)
{
    perf_add_event(
        file, "cycles",
        (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
                                 .branch_sample_type = PERF_SAMPLE_BRANCH_ANY});
    perf_add_event(file, NULL,
                   (struct perf_event_attr){.config = PERF_COUNT_HW_CACHE_MISSES,
                                            .sample_type = PERF_SAMPLE_READ,
                                            .read_format = PERF_FORMAT_ID | PERF_FORMAT_GROUP});
    perf_add_event(
        file, "cpu-clock:u",
        (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                 .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                 .sample_regs_user = sprof_unwind_register_mask()});
}

static void add_samples(struct perf_file *file)
{
    static const struct perf_branch_entry branches[] = {{.from = 0x1030, .to = 0x1008},
                                                        {.from = 0x1004, .to = 0x1020}};
    file->time_ns += 10;
    perf_add_sample(file,
                    (struct perf_sample){.ip = 0x1010,
                                         .period = 5,
                                         .callchain = WORDS(PERF_CONTEXT_KERNEL, -0x1000UL,
                                                            PERF_CONTEXT_USER, 0x1010, 0x2020),
                                         .branches = branches,
                                         .branch_count = SPROF_COUNT_OF(branches)});
    perf_add_sample(file,
                    (struct perf_sample){.ip = 0x3020,
                                         .period = 1,
                                         .event = 1,
                                         .readings = WORDS(1, file->time_ns, PERF_FILE_ID(1))});
    uint64_t words[64] = {PERF_SAMPLE_REGS_ABI_64};
    size_t count = 1;
    for (uint64_t mask = sprof_unwind_register_mask(); mask; mask &= mask - 1)
        words[count++] = 0x7f0000000900;
    words[count] = words[count + 5] = 4 * sizeof(*words);
    perf_add_sample(
        file, (struct perf_sample){.ip = 0x7f0000000900, .period = 9, 2, 0, words, count + 6});
    perf_end_round(file);
}

static void add_file(struct perf_file file)
{
    add_events(&file);
    perf_set_text(&file, SPROF_FEATURE_HOSTNAME, "far");
    perf_set_text(&file, SPROF_FEATURE_OSRELEASE, "6.1");
    perf_set_text(&file, SPROF_FEATURE_ARCH, "x86_64");
    perf_list_build_id(&file, "/no/one", "\1\2\3", 3);
    perf_add_comm(&file, "app");
    perf_add_mapping(&file, (struct perf_mapping){.path = "/no/one", 0x1000, 0x1000});
    perf_add_mapping(&file, (struct perf_mapping){.path = "//anon", 0x3000, 0x1000});
    perf_add_mapping(&file, (struct perf_mapping){.path = "[vdso]", 0x7f0000000000, 0x2000});
    perf_add_mapping(&file,
                     (struct perf_mapping){
                         .path = "[kernel.kallsyms]_text", -0x2000UL, 0x1800, .in_kernel = true});
    add_samples(&file);
    perf_add_words(&file, PERF_RECORD_FORK, 0, 0x700000008, 0x700000008, 5);
    perf_add_words(&file, PERF_RECORD_LOST, 0, PERF_FILE_ID(0), 3);
    perf_add_words(&file, PERF_RECORD_THROTTLE, 0, 5, PERF_FILE_ID(0), 1);
    perf_add_words(&file, PERF_RECORD_EXIT, 0, 0x700000008, 0x700000008, 5);
    add_samples(&file);
    perf_write(&file, "perf.data");
    size_t size;
    const char *bytes = file_contents("perf.data", &size);
    add_seed_with_choices(bytes, size, 5);
}

static void make_seeds(void)
{
    add_file((struct perf_file){0});
    add_file((struct perf_file){.killed = true});
    add_file((struct perf_file){.pipe_mode = true});
    add_file((struct perf_file){.compression = SPROF_PERF_COMPRESSED});
    add_file((struct perf_file){.pipe_mode = true, .compression = SPROF_PERF_COMPRESSED2});
}

const struct fuzz_target fuzz_perf_data = {"perf_data", make_seeds, run, 600};
