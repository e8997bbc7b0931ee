#include "host/stack_pages.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/maps.h"
#include "procfs/procfs.h"

/* Bits of an entry in /proc/PID/pagemap. Guard regions count as swapped. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)
#define PAGE_OF_FILE (UINT64_C(1) << 61)

enum {
    REACH = 64 << 10, /* of the largest copy */
    DEEPEST_OWN_STACK = 1 << 20,
    MAX_PAGES = REACH / 4096 + 1,
    MAX_DESCRIPTOR_DEPTH = 4096,
    PATH_SIZE = 64
};

static int open_proc_file(int32_t tid, const char *name)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool list_areas(struct sprof_stack_pages *pages, char *text)
{
    uint64_t guard_end = 0;
    for (struct sprof_maps_line line; sprof_maps_next(&text, &line);) {
        const struct sprof_raw_mapping *mapping = &line.mapping;
        struct sprof_plain_area area = {mapping->start, mapping->start + mapping->length,
                                        strcmp(mapping->path, "[stack]") == 0,
                                        mapping->start == guard_end};
        if (mapping->inode != 0 || !line.is_private)
            continue;
        if (!line.is_readable && !line.is_writable)
            guard_end = area.end;
        if (line.is_readable && line.is_writable && !sprof_vec_push(&pages->areas, area))
            return false;
    }
    return true;
}

/* The memory comes first: after an exec or a reuse of the id, it then reads as empty. */
bool sprof_stack_pages_open(struct sprof_stack_pages *pages, int32_t tid)
{
    *pages = (struct sprof_stack_pages){.mem_fd = open_proc_file(tid, "mem"), .pagemap_fd = -1};
    if (pages->mem_fd >= 0)
        pages->pagemap_fd = open_proc_file(tid, "pagemap");
    char *text = pages->pagemap_fd >= 0 ? sprof_maps_read(tid) : NULL;
    bool is_open = text && list_areas(pages, text) && pages->areas.count > 0;
    free(text);
    return is_open;
}

void sprof_stack_pages_close(struct sprof_stack_pages *pages)
{
    if (pages->mem_fd >= 0)
        close(pages->mem_fd);
    if (pages->pagemap_fd >= 0)
        close(pages->pagemap_fd);
    sprof_vec_free(&pages->areas);
}

static int compare_with_area(const void *key, const void *item)
{
    uint64_t addr = *(const uint64_t *)key;
    const struct sprof_plain_area *area = item;
    return (addr >= area->end) - (addr < area->start);
}

static const struct sprof_plain_area *area_at(const struct sprof_stack_pages *pages, uint64_t addr)
{
    if (pages->areas.count == 0)
        return NULL;
    return bsearch(&addr, pages->areas.items, pages->areas.count, sizeof(*pages->areas.items),
                   compare_with_area);
}

size_t sprof_stack_extent(const struct sprof_stack_pages *pages, uint64_t sp)
{
    const struct sprof_plain_area *area = area_at(pages, sp);
    if (!area)
        return 0;
    bool is_own = (area->is_main_stack || area->has_guard) && area->end - sp <= DEEPEST_OWN_STACK;
    return is_own ? area->end - sp : SPROF_MIN(area->end - sp, REACH);
}

/* Reads the pages from `low` to `high` that have never been touched; the two are at most REACH
 * apart. With `high_was_written`, a `high` that is not in memory shows that this is no live stack.
 *
 * The area may have changed since it was listed, so the pages are looked at once more, and read
 * through /proc/PID/mem. Unlike process_vm_readv, that fails at a page which userfaultfd would have
 * to supply, and neither waits for the handler nor tells it. */
static void map_in(const struct sprof_stack_pages *pages, uint64_t low, uint64_t high,
                   bool high_was_written)
{
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t first = low / page_size;
    size_t count = high / page_size - first + 1;
    uint64_t entries[MAX_PAGES];
    size_t size = count * sizeof(*entries);
    if (pread(pages->pagemap_fd, entries, size, (off_t)(first * sizeof(*entries))) != (ssize_t)size)
        return;
    if (high_was_written && !(entries[count - 1] & PAGE_PRESENT))
        return;
    for (size_t i = 0; i < count; i++)
        if (entries[i] & PAGE_OF_FILE)
            return;
    char byte;
    for (size_t i = 0; i < count; i++)
        if (!(entries[i] & (PAGE_PRESENT | PAGE_SWAPPED)) &&
            pread(pages->mem_fd, &byte, 1, (off_t)((first + i) * page_size)) != 1)
            return;
}

/* Whether the area is one stack, and not a pool of them or a heap. glibc gives a thread a guard
 * below, and at the very top its descriptor, which holds the list of robust futexes. */
static bool is_whole_stack(const struct sprof_plain_area *area, int32_t tid)
{
    uint64_t list = 0;
    size_t size;
    return area->is_main_stack ||
           (area->has_guard && syscall(SYS_get_robust_list, tid, &list, &size) == 0 &&
            list < area->end && area->end - list <= MAX_DESCRIPTOR_DEPTH);
}

static void map_in_above(const struct sprof_stack_pages *pages, const struct sprof_plain_area *area,
                         uint64_t addr)
{
    map_in(pages, addr, SPROF_MIN(addr + REACH, area->end - 1), false);
}

/* Of any other stack, only the inside of a live frame is known to belong to it. */
void sprof_map_in_hole(const struct sprof_stack_pages *pages, const struct sprof_stack_hole *hole)
{
    const struct sprof_plain_area *area = area_at(pages, hole->start);
    if (!area)
        return;
    if (is_whole_stack(area, hole->tid))
        map_in_above(pages, area, hole->start);
    else if (hole->missed_slot - hole->start <= REACH && hole->missed_slot < area->end)
        map_in(pages, hole->start, hole->missed_slot, true);
}

/* 0 for a thread that is awake. */
static uint64_t waiting_stack_pointer(int32_t tid)
{
    char *text = sprof_procfs_read(tid, "syscall");
    struct sprof_blocked_call call;
    uint64_t value = text && sprof_parse_blocked_call(text, &call) ? call.sp : 0;
    free(text);
    return value;
}

void sprof_map_in_waiting_stack(const struct sprof_stack_pages *pages, int32_t tid)
{
    uint64_t sp = waiting_stack_pointer(tid);
    const struct sprof_plain_area *area = area_at(pages, sp);
    if (!area || !is_whole_stack(area, tid))
        return;
    map_in_above(pages, area, sp);
    map_in(pages, sp - SPROF_MIN(sp - area->start, REACH), sp, false);
}
