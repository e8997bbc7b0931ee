/* Kernel records, decoded. Live rings and perf.data hold the same bytes, and both come through
 * here. A decoded record points into those bytes, which must be 8-byte aligned. */
#ifndef SPROF_DECODE_RECORD_H
#define SPROF_DECODE_RECORD_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sprof/catalog.h"
#include "support/cursor.h"

/* Newer than some systems' headers. */
#define SPROF_FORMAT_LOST (1U << 4)

/* The parts of an event's attr that decide what its records hold. */
struct sprof_layout {
    uint64_t sample_type;
    uint64_t read_format;
    uint64_t branch_sample_type;
    uint64_t user_register_mask;
    uint64_t fixed_period; /* the weight of a sample that carries none */
    bool sample_id_all;
};

struct sprof_layout sprof_layout_of(const struct perf_event_attr *attr);

#define SPROF_STACK_PAGE_SIZE 4096

/* Where a sample gets its stack. A wait is unwound once, and weighed as it goes on. */
enum sprof_stack_source {
    SPROF_FROM_SAMPLE,
    SPROF_FROM_SAMPLE_AND_HELD, /* for its thread, with its state; without weight it is no sample */
    SPROF_FROM_HELD,
    SPROF_FROM_PREVIOUS, /* the sample just before, which is of the same thread */
    SPROF_FROM_NOWHERE,  /* its one frame is in the module SPROF_UNSAMPLED_NAME */
};

/* What a sample lacks is zero or NULL. */
struct sprof_raw_sample {
    uint64_t ip;
    uint64_t period;
    const uint64_t *read_values; /* as the layout's read_format lays them out */
    size_t read_value_count;
    const uint64_t *callchain; /* leaf first, with its PERF_CONTEXT_* markers */
    size_t callchain_count;
    const struct perf_branch_entry *branches; /* newest first */
    size_t branch_count;
    bool branches_are_callers; /* the hardware kept a call stack, and no history */
    uint64_t register_abi;     /* PERF_SAMPLE_REGS_ABI_* */
    uint64_t register_mask;    /* 0 when there are no registers */
    const uint64_t *registers; /* one for each bit of the mask, lowest first */
    const uint8_t *stack;      /* from the user stack pointer up */
    size_t stack_size;         /* the valid bytes only */
    bool stack_is_short;       /* the kernel could not read as much as it was asked to */
    const uint8_t *raw;
    size_t raw_size;
    uint64_t data_addr;   /* of a wait: that of its futex */
    uint64_t data_source; /* a union perf_mem_data_src */
    uint64_t latency;

    /* Only the BPF program's copies have these. */
    uint32_t red_zone_size; /* the valid bytes before `stack` */
    /* For each page from that of the first valid byte: true if it could not be read. May be NULL.
     */
    const bool *missing_pages;

    /* Only the wall clock's samples have these. */
    enum sprof_stack_source stack_source;
    enum sprof_thread_state state;
    bool is_dormant;
    bool is_stopped;      /* so its functions do not tell what it waits for */
    bool stack_is_missed; /* the wait was over before it could be copied */
};

/* One counter's value, as a sample read it. */
struct sprof_reading {
    uint64_t value;
    uint64_t id;
};

/* For a layout with PERF_FORMAT_ID. False past the last member of the group. */
bool sprof_reading_at(const struct sprof_layout *layout, const struct sprof_raw_sample *sample,
                      size_t index, struct sprof_reading *reading);

struct sprof_raw_mapping {
    uint64_t start;
    uint64_t length;
    uint64_t file_offset;
    const char *path;
    bool executable;
    uint64_t device; /* as st_dev; with the inode, 0 when unknown */
    uint64_t inode;
    struct sprof_build_id build_id;
    bool is_shared;
    bool is_inaccessible;
};

struct sprof_record {
    uint32_t type; /* PERF_RECORD_*; MMAP2, and KSYMBOL of new code, are given as MMAP */
    uint16_t misc;
    int32_t pid; /* -1 when unknown, and for the kernel's own mappings */
    int32_t tid;
    uint32_t cpu;     /* SPROF_UNKNOWN_CPU when unknown */
    uint64_t time_ns; /* 0 when unknown */
    uint64_t id;      /* the kernel's id of the event that wrote it; 0 when unknown */
    union {
        struct sprof_raw_sample sample;
        struct sprof_raw_mapping mapping;
        const char *comm;
        struct {
            int32_t pid;
            int32_t tid;
        } parent;        /* FORK and EXIT */
        uint64_t lost;   /* LOST and LOST_SAMPLES */
        uint64_t stream; /* THROTTLE and UNTHROTTLE: which inherited copy of the event */
    };
};

/* These take a whole record, of `header->size` bytes. */

struct sprof_cursor sprof_record_body(const struct perf_event_header *header);

/* False when the record is malformed. Of a type that sprof has no use for, only the fields outside
 * the union are set. */
bool sprof_decode(const struct sprof_layout *layout, const struct perf_event_header *header,
                  struct sprof_record *record);

/* The record's event id, which says whose layout decodes it. All events of one ring or file keep
 * the id in the same place, so `layout` may be that of any of them. 0 when there is none. */
uint64_t sprof_peek_id(const struct sprof_layout *layout, const struct perf_event_header *header);

/* The record's time, without decoding the rest. 0 when there is none. */
uint64_t sprof_peek_time(const struct sprof_layout *layout, const struct perf_event_header *header);

#endif
