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
    REPAYMENT_FACTOR = 50
};

struct comparison {
    int32_t tid;
    int file_fd;
    struct sprof_mapping text; /* its image is not for the errand to use */
    int cause;                 /* of failure */
    struct sprof_page_matches matches;
};

static int open_in_proc(int32_t tid, const char *name)
{
    char path[sizeof("/proc/-2147483648/pagemap")];
    (void)snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool is_present(int pagemap_fd, uint64_t runtime_addr)
{
    uint64_t entry;
    off_t offset = (off_t)(runtime_addr / (uint64_t)getpagesize() * sizeof(entry));
    return pread(pagemap_fd, &entry, sizeof(entry), offset) == sizeof(entry) &&
           (entry & PAGE_IS_PRESENT);
}

static void compare_pages(struct comparison *comparison, int mem_fd, int pagemap_fd)
{
    const struct sprof_mapping *text = &comparison->text;
    uint8_t in_memory[SPROF_COMPARED_PAGE];
    uint8_t in_file[SPROF_COMPARED_PAGE];
    uint64_t at = text->start;
    for (size_t i = 0; i < SPROF_COMPARED_PAGES && at < text->end; i++) {
        size_t size = SPROF_MIN(SPROF_COMPARED_PAGE - at % SPROF_COMPARED_PAGE, text->end - at);
        off_t file_offset = (off_t)(at - text->start + text->offset);
        comparison->matches.is_same[i] =
            is_present(pagemap_fd, at) &&
            pread(mem_fd, in_memory, size, (off_t)at) == (ssize_t)size &&
            pread(comparison->file_fd, in_file, size, file_offset) == (ssize_t)size &&
            memcmp(in_memory, in_file, size) == 0;
        at += size;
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
    struct comparison *comparison = malloc(sizeof(*comparison));
    if (!comparison)
        return ENOMEM;
    *comparison = (struct comparison){
        .tid = tid, .file_fd = fcntl(text->image->fd, F_DUPFD_CLOEXEC, 0), .text = *text};
    if (!sprof_run_errand(compare, discard, comparison, PATIENCE_NS))
        return ETIMEDOUT;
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
