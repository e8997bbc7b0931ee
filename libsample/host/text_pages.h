/* Compares a process's code with a file. Only pages that are in memory are read, so the process is
 * left as it was. That needs the right to ptrace it. */
#ifndef SPROF_HOST_TEXT_PAGES_H
#define SPROF_HOST_TEXT_PAGES_H

#include "process/host.h"
#include "process/process.h"

/* Keeps the caller's waits to a small share of its time. A zeroed one is full. */
struct sprof_text_budget {
    uint64_t repaid_ns; /* when the waits so far will have been made up for */
};

/* As the host's compare_text, with errno set on failure. */
bool sprof_compare_text(struct sprof_text_budget *budget, int32_t tid,
                        const struct sprof_mapping *text, struct sprof_page_matches *matches);

#endif
