/* One kernel record, under any layout. All that the decoder points to must lie within it. */
#include "decode/record.h"
#include "fuzz/target.h"
#include "support/vec.h"

struct input {
    uint64_t sample_type, read_format, branch_sample_type, register_mask, sample_id_all;
    struct perf_event_header header;
    uint64_t body[32];
};

static void touch_sample(const struct sprof_layout *layout, const struct sprof_raw_sample *sample)
{
    touch(sample->read_values, sample->read_value_count * sizeof(uint64_t));
    touch(sample->callchain, sample->callchain_count * sizeof(uint64_t));
    touch(sample->branches, sample->branch_count * sizeof(*sample->branches));
    touch(sample->registers, __builtin_popcountll(sample->register_mask) * sizeof(uint64_t));
    touch(sample->stack, sample->stack_size);
    if (!sample->read_values || !(layout->read_format & PERF_FORMAT_ID))
        return;
    struct sprof_reading reading;
    for (size_t i = 0; sprof_reading_at(layout, sample, i, &reading); i++)
        promise(i < sample->read_value_count);
}

static bool run(const uint8_t *data, size_t size)
{
    struct input input;
    size_t start = offsetof(struct input, header);
    if (size < offsetof(struct input, body) || size - start > UINT16_MAX)
        return false;
    memcpy(&input, data, start);
    struct sprof_layout layout =
        sprof_layout_of(&(struct perf_event_attr){.sample_type = input.sample_type,
                                                  .read_format = input.read_format,
                                                  .branch_sample_type = input.branch_sample_type,
                                                  .sample_regs_user = input.register_mask,
                                                  .sample_id_all = input.sample_id_all & 1});
    struct perf_event_header *header = exact_copy(data + start, size - start);
    header->size = size - start;
    sprof_peek_id(&layout, header);
    sprof_peek_time(&layout, header);
    struct sprof_record record;
    bool ok = sprof_decode(&layout, header, &record);
    if (ok && record.type == PERF_RECORD_SAMPLE)
        touch_sample(&layout, &record.sample);
    else if (ok && record.type == PERF_RECORD_MMAP)
        promise(strlen(record.mapping.path) < header->size);
    else if (ok && record.type == PERF_RECORD_COMM)
        promise(strlen(record.comm) < header->size);
    free(header);
    return ok;
}

static void make_seeds(void)
{
    struct input input = {.sample_type = PERF_SAMPLE_WEIGHT - 1,
                          .read_format = PERF_FORMAT_ID | PERF_FORMAT_GROUP,
                          .register_mask = 3,
                          .sample_id_all = 1};
    for (input.header.type = 1; input.header.type <= PERF_RECORD_LOST_SAMPLES; input.header.type++)
        add_seed(&input, sizeof(input));
}

const struct fuzz_target fuzz_kernel_record = {"kernel_record", make_seeds, run, 20000};
