#include "history/branchy.h"

#include "harness/files.h"

void start_branchy_file(struct perf_file *file, const char *binary, const char *event,
                        struct perf_event_attr attr)
{
    attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
    if (!attr.branch_sample_type)
        attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
    perf_add_event(file, event, attr);
    perf_add_comm(file, "branchy");
    perf_add_mapping(file, (struct perf_mapping){
                               .path = binary, .start = BRANCHY_BASE, .length = BRANCHY_LENGTH});
}

unsigned branchy_line(const char *comment)
{
    const char *source = file_contents(SPROF_SOURCE_DIR "/tests/workloads/branchy.c", NULL);
    const char *found = strstr(source, comment);
    ck_assert_ptr_nonnull(found);
    unsigned line = 1;
    for (; source < found; source++)
        line += *source == '\n';
    return line;
}

uint64_t address_at(const json_t *row, const char *end, const char *field)
{
    const char *text =
        json_string_value(json_object_get(end ? json_object_get(row, end) : row, field));
    ck_assert_ptr_nonnull(text);
    return strtoull(text, NULL, 16);
}
