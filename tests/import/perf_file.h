/* Writes perf.data files whose contents are known. Anything that goes wrong fails the test. */
#ifndef SPROF_TESTS_PERF_FILE_H
#define SPROF_TESTS_PERF_FILE_H

#include <linux/perf_event.h>

#include "import/format.h"
#include "support/buffer.h"

#define PERF_FILE_ID(event) (UINT64_C(100) + (event))
#define PERF_FILE_FIELDS                                                                           \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD)

/* For a list and the count that follows it in struct perf_sample. */
#define WORDS(...)                                                                                 \
    (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

enum {
    PERF_FILE_MAX_EVENTS = 8,
    PERF_FILE_PID = 7
};

/* A zeroed one is empty, and is written in file mode. Add an event before any record. */
struct perf_file {
    bool pipe_mode;
    bool killed;          /* file mode with no data size and no features */
    uint32_t compression; /* the type of the compressed records, or 0 */
    uint32_t attr_size;   /* 0: this system's */

    /* These go into the next records. */
    uint64_t time_ns;
    int32_t pid; /* 0: PERF_FILE_PID */
    int32_t tid; /* 0: the pid */

    struct perf_event_attr attrs[PERF_FILE_MAX_EVENTS];
    const char *names[PERF_FILE_MAX_EVENTS];
    uint32_t event_count;
    struct sprof_buffer data;
    struct sprof_buffer features[SPROF_FEATURE_COUNT];
};

/* Only the fields in the event's sample_type are written. */
struct perf_sample {
    uint64_t ip;
    uint64_t period;
    uint32_t event;
    uint16_t misc;            /* 0: user mode */
    const uint64_t *readings; /* as the event's read_format lays them out */
    size_t reading_words;
    const uint64_t *callchain;
    size_t callchain_count;
    const struct perf_branch_entry *branches; /* newest first */
    size_t branch_count;
    const uint64_t *raw;
    size_t raw_words;
    uint64_t data_addr;
    uint64_t latency;
    uint64_t data_source;
};

struct perf_mapping {
    const char *path;
    uint64_t start;
    uint64_t length;
    uint64_t file_offset;
    uint64_t inode;
    bool in_kernel;
    bool is_data;
    bool is_shared;
};

/* The attr gets PERF_FILE_FIELDS and sample_id_all if it has no IP field. `name` may be NULL. */
void perf_add_event(struct perf_file *file, const char *name, struct perf_event_attr attr);

void perf_add_sample(struct perf_file *file, struct perf_sample sample);
void perf_add_mapping(struct perf_file *file, struct perf_mapping mapping);
void perf_add_comm(struct perf_file *file, const char *name);
void perf_end_round(struct perf_file *file);

/* Any other record. The kernel's types get the first event's trailer. */
void perf_add_record(struct perf_file *file, uint32_t type, uint16_t misc, const void *body,
                     size_t size);
#define perf_add_words(file, type, misc, ...)                                                      \
    perf_add_record((file), (type), (misc), (const uint64_t[]){__VA_ARGS__},                       \
                    sizeof((const uint64_t[]){__VA_ARGS__}))

void perf_set_text(struct perf_file *file, enum sprof_perf_feature feature, const char *text);
void perf_list_build_id(struct perf_file *file, const char *path, const void *id, size_t size);

/* Writes the file and leaves `file` zeroed. */
void perf_write(struct perf_file *file, const char *path);

#endif
