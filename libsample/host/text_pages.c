#include "host/text_pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host/errand.h"
#include "support/file.h"

#define PATIENCE_NS (SPROF_NS_PER_S / 10)
#define ALLOWANCE_NS (SPROF_NS_PER_S / 2)
#define PAGE_IS_PRESENT (UINT64_C(1) << 63)

enum {
    REPAYMENT_FACTOR = 50,
    BATCH_PAGES = 32,
    BATCH_SIZE = BATCH_PAGES * SPROF_COMPARED_PAGE
};

struct comparison {
    int32_t tid;
    int file_fd;
    struct sprof_mapping text; /* its image is not for the errand to use */
    int cause;                 /* of failure */
    struct sprof_page_matches matches;
    uint8_t in_memory[BATCH_SIZE];
    uint8_t in_file[BATCH_SIZE];
};

static int open_in_proc(int32_t tid, const char *name)
{
    char path[sizeof("/proc/-2147483648/pagemap")];
    (void)snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* How many bytes from `start` on are in memory, up to a batch. */
static size_t present_size(int pagemap_fd, uint64_t start, uint64_t end)
{
    uint64_t page = (uint64_t)getpagesize();
    uint64_t entries[BATCH_PAGES] = {0};
    (void)!pread(pagemap_fd, entries, sizeof(entries), (off_t)(start / page * sizeof(*entries)));
    size_t count = 0;
    while (count < BATCH_PAGES && (entries[count] & PAGE_IS_PRESENT))
        count++;
    uint64_t size = count == 0 ? 0 : count * page - start % page;
    size = SPROF_MIN(size, BATCH_SIZE - start % SPROF_COMPARED_PAGE);
    return SPROF_MIN(size, end - start);
}

static void compare_batch(struct comparison *comparison, int mem_fd, uint64_t start, size_t size)
{
    const struct sprof_mapping *text = &comparison->text;
    off_t file_offset = (off_t)(start - text->start + text->offset);
    if (pread(mem_fd, comparison->in_memory, size, (off_t)start) != (ssize_t)size ||
        pread(comparison->file_fd, comparison->in_file, size, file_offset) != (ssize_t)size)
        return;
    for (size_t at = 0, length; at < size; at += length) {
        size_t index = (start + at) / SPROF_COMPARED_PAGE - text->start / SPROF_COMPARED_PAGE;
        length = SPROF_MIN(SPROF_COMPARED_PAGE - (start + at) % SPROF_COMPARED_PAGE, size - at);
        if (index < SPROF_COMPARED_PAGES)
            comparison->matches.is_same[index] =
                memcmp(comparison->in_memory + at, comparison->in_file + at, length) == 0;
    }
}

static void compare_pages(struct comparison *comparison, int mem_fd, int pagemap_fd)
{
    for (uint64_t at = comparison->text.start; at < comparison->text.end;) {
        size_t size = present_size(pagemap_fd, at, comparison->text.end);
        if (size > 0)
            compare_batch(comparison, mem_fd, at, size);
        at += size > 0 ? size : SPROF_COMPARED_PAGE - at % SPROF_COMPARED_PAGE;
    }
}

static void compare(void *state)
{
    struct comparison *comparison = state;
    int mem_fd = open_in_proc(comparison->tid, "mem");
    int pagemap_fd = mem_fd < 0 ? -1 : open_in_proc(comparison->tid, "pagemap");
    if (pagemap_fd < 0)
        comparison->cause = errno;
    else
        compare_pages(comparison, mem_fd, pagemap_fd);
    sprof_close_keeping_errno(mem_fd);
    sprof_close_keeping_errno(pagemap_fd);
}

static void discard(void *state)
{
    sprof_close_keeping_errno(((struct comparison *)state)->file_fd);
    free(state);
}

/* Returns 0 or an errno. */
static int send_errand(int32_t tid, const struct sprof_mapping *text,
                       struct sprof_page_matches *matches)
{
    struct comparison *comparison = calloc(1, sizeof(*comparison));
    if (!comparison)
        return ENOMEM;
    comparison->tid = tid;
    comparison->file_fd = fcntl(text->image->fd, F_DUPFD_CLOEXEC, 0);
    comparison->text = *text;
    if (!sprof_run_errand(compare, discard, comparison, PATIENCE_NS))
        return EAGAIN;
    int cause = comparison->cause;
    *matches = comparison->matches;
    discard(comparison);
    return cause;
}

bool sprof_compare_text(struct sprof_text_budget *budget, int32_t tid,
                        const struct sprof_mapping *text, struct sprof_page_matches *matches)
{
    uint64_t start_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    if (budget->repaid_ns > start_ns + ALLOWANCE_NS * REPAYMENT_FACTOR) {
        errno = EAGAIN;
        return false;
    }
    int cause = send_errand(tid, text, matches);
    uint64_t waited_ns = sprof_clock_ns(CLOCK_MONOTONIC) - start_ns;
    budget->repaid_ns = SPROF_MAX(budget->repaid_ns, start_ns) + waited_ns * REPAYMENT_FACTOR;
    errno = cause;
    return cause == 0;
}
