/* The machine that the records come from: all that the stages ask of it beyond the records. host/
 * has one for a live run and one for an earlier recording, and a test may bring its own. */
#ifndef SPROF_PROCESS_HOST_H
#define SPROF_PROCESS_HOST_H

#include "process/image.h"

struct sprof_host;
struct sprof_images;
struct sprof_jit_origin;
struct sprof_mapping;
struct sprof_process;
struct sprof_tasks;

#define SPROF_COMPARED_PAGE 4096
#define SPROF_COMPARED_PAGES 2048

/* From the page that holds a mapping's start. */
struct sprof_page_matches {
    bool is_same[SPROF_COMPARED_PAGES];
};

/* Those that return a bool, and answer no question, give false when memory runs out. */
struct sprof_host_ops {
    /* On the samples' clock. UINT64_MAX when every record is already there. */
    uint64_t (*now_ns)(struct sprof_host *host);

    /* Applies a process's present mappings and thread names, if they can be known. */
    bool (*scan)(struct sprof_host *host, struct sprof_tasks *tasks, int32_t pid);
    bool (*has_gone)(struct sprof_host *host, int32_t tid);

    /* Gives a new image the file of a mapping record, or sets its `open_errno`. */
    void (*open_file)(struct sprof_host *host, struct sprof_image *image,
                      const struct sprof_record *record);
    /* Whether a new mapping of the image's file is worth opening afresh. */
    bool (*is_stale)(struct sprof_host *host, const struct sprof_image *image);
    /* For an image's first sample, which is in the process `pid`. */
    bool (*keep_file)(struct sprof_host *host, struct sprof_image *image, int32_t pid);

    /* For a process that ran generated code at `time_ns`. */
    void (*find_jit_origin)(struct sprof_host *host, int32_t pid, uint64_t time_ns,
                            struct sprof_jit_origin *origin);

    /* These help later stack copies past pages that were never touched: for a sample that was cut
     * by one, and for a process that has just been attached to. They never wait. `missed_slot` is
     * as in sprof_frames. */
    void (*probe_cut_stack)(struct sprof_host *host, const struct sprof_record *sample,
                            uint64_t missed_slot);
    void (*probe_waiting_stacks)(struct sprof_host *host, int32_t pid);

    /* As sprof_collector_save_symbols and sprof_collector_finish. */
    bool (*save_symbols)(struct sprof_host *host, struct sprof_catalog *catalog, bool last);
    void (*finish)(struct sprof_host *host);

    /* Which pages of a thread's memory hold what `text` would map there. False when that cannot be
     * learnt, with errno set to EAGAIN if it is only for want of time. NULL for a host without the
     * memory. */
    bool (*compare_text)(struct sprof_host *host, int32_t tid, const struct sprof_mapping *text,
                         struct sprof_page_matches *matches);

    /* Fills an empty data map with a thread's present mappings, if they can be known. NULL
     * likewise. */
    bool (*list_data)(struct sprof_host *host, int32_t tid, struct sprof_process *map,
                      struct sprof_images *names);
};

/* The first member of each implementation. */
struct sprof_host {
    struct sprof_host_ops ops;
    uint64_t kernel_generation; /* of the kernel's module */
    bool shares_vdso;           /* with this process */
    bool has_jit_listings;      /* its perf maps and jitdumps may be within reach */
};

#endif
