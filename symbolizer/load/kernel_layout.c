#include "load/kernel_layout.h"

#define OTHER_CODE_START (UINT64_C(1) << 30)

enum {
    /* A kernel is loaded at a multiple of this. */
    KERNEL_ALIGNMENT = 2 << 20,
    USUAL_TEXT_SIZE = 32 << 20,
    /* Old perf maps the kernel up to the end of the address space. */
    MAX_TEXT_SIZE = 64 << 20,
    /* Code that is no further apart keeps its distances. */
    NEAR = 4096
};

bool sprof_kernel_layout_add(struct sprof_kernel_layout *layout, uint64_t start, uint64_t length)
{
    uint64_t reach = SPROF_MIN(length - (length > 0), (uint64_t)MAX_TEXT_SIZE);
    struct sprof_kernel_stretch stretch = {.start = start,
                                           .last = start + SPROF_MIN(reach, UINT64_MAX - start)};
    return sprof_vec_push(&layout->stretches, stretch);
}

static int by_start(const void *left, const void *right)
{
    return SPROF_COMPARE(((const struct sprof_kernel_stretch *)left)->start,
                         ((const struct sprof_kernel_stretch *)right)->start);
}

/* Most addresses are in the kernel proper, and its scheduler and fault handlers come early. */
static void estimate_text(struct sprof_kernel_layout *layout)
{
    const struct sprof_kernel_stretch *lowest = layout->stretches.items;
    uint64_t median = lowest[layout->stretches.count / 2].start;
    while (median - lowest->start >= USUAL_TEXT_SIZE - KERNEL_ALIGNMENT)
        lowest++;
    layout->text_start = lowest->start - lowest->start % KERNEL_ALIGNMENT;
    layout->text_size = USUAL_TEXT_SIZE;
}

static bool is_in_text(const struct sprof_kernel_layout *layout, uint64_t address)
{
    return address >= layout->text_start && address - layout->text_start < layout->text_size;
}

void sprof_kernel_layout_seal(struct sprof_kernel_layout *layout)
{
    if (layout->stretches.count == 0)
        return;
    sprof_vec_sort(&layout->stretches, by_start);
    if (layout->text_size == 0)
        estimate_text(layout);
    if (layout->text_size > MAX_TEXT_SIZE)
        layout->text_size = USUAL_TEXT_SIZE;

    struct sprof_kernel_stretch *all = layout->stretches.items;
    size_t kept = 0;
    uint64_t next_start = OTHER_CODE_START;
    for (size_t i = 0; i < layout->stretches.count; i++) {
        if (is_in_text(layout, all[i].start))
            continue;
        if (kept == 0 || all[i].start - SPROF_MIN(all[i].start, all[kept - 1].last) > NEAR)
            all[kept++] = (struct sprof_kernel_stretch){all[i].start, all[i].last, next_start};
        struct sprof_kernel_stretch *open = &all[kept - 1];
        open->last = SPROF_MAX(open->last, all[i].last);
        next_start = open->moved_start + (open->last - open->start) + NEAR + 1;
    }
    layout->stretches.count = kept;
}

uint64_t sprof_kernel_layout_move(const struct sprof_kernel_layout *layout, uint64_t address)
{
    if (is_in_text(layout, address))
        return address - layout->text_start;
    size_t count = sprof_vec_count_up_to(&layout->stretches, start, address);
    const struct sprof_kernel_stretch *stretch = &layout->stretches.items[count - 1];
    return stretch->moved_start + (address - stretch->start);
}
