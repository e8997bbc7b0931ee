#include "process/moved_text.h"

#include <errno.h>
#include <unistd.h>

#include "process/images.h"
#include "support/clock.h"

/* The copy may be under way at the first check. Each wait is twice the last. */
#define FIRST_WAIT_NS (SPROF_NS_PER_S / 200)
#define BUSY_WAIT_NS (SPROF_NS_PER_S / 10)

enum {
    MAX_CHECKS = 8,
    MAX_UNPROVED = 256
};

static bool is_same_place(const struct sprof_mapping *a, const struct sprof_mapping *b)
{
    return a->image == b->image && a->start == b->start && a->end == b->end &&
           a->offset == b->offset;
}

static bool add(struct sprof_moved_text *moved, struct sprof_mapping text)
{
    for (size_t i = 0; i < moved->unproved.count; i++) {
        if (is_same_place(&moved->unproved.items[i].mapping, &text)) {
            moved->unproved.items[i] = (struct sprof_covered_text){.mapping = text};
            return true;
        }
    }
    if (text.start >= text.end || moved->unproved.count == MAX_UNPROVED)
        return true;
    if (!sprof_vec_push(&moved->unproved, (struct sprof_covered_text){.mapping = text}))
        return false;
    sprof_image_retain(text.image);
    return true;
}

static struct sprof_mapping clip(struct sprof_mapping mapping, uint64_t start, uint64_t end)
{
    start = SPROF_MAX(start, mapping.start);
    return (struct sprof_mapping){start, SPROF_MIN(end, mapping.end),
                                  mapping.offset + start - mapping.start, mapping.image};
}

/* `bias` is what the loader added to the file's addresses. */
static bool add_code(struct sprof_moved_text *moved, struct sprof_image *image, uint64_t bias,
                     uint64_t start, uint64_t end)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
        struct sprof_mapping code = {bias + segment.p_vaddr,
                                     bias + segment.p_vaddr + segment.p_filesz, segment.p_offset,
                                     image};
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            !add(moved, clip(code, start, end)))
            return false;
    }
    return true;
}

/* Segments may share a page of the file, and then each is tried. */
bool sprof_moved_text_note_neighbour(struct sprof_moved_text *moved,
                                     const struct sprof_mapping *part, uint64_t cover_start,
                                     uint64_t cover_end)
{
    uint64_t page = (uint64_t)getpagesize();
    sprof_image_reopen(part->image);
    GElf_Phdr segment;
    for (int i = 0; part->image->fd >= 0 && gelf_getphdr(part->image->elf, i, &segment); i++) {
        bool holds_part = segment.p_type == PT_LOAD && part->offset + page > segment.p_offset &&
                          part->offset < segment.p_offset + segment.p_filesz;
        uint64_t bias = part->start - part->offset + segment.p_offset - segment.p_vaddr;
        if (holds_part && !add_code(moved, part->image, bias, cover_start, cover_end))
            return false;
    }
    return true;
}

bool sprof_moved_text_note_cover(struct sprof_moved_text *moved,
                                 const struct sprof_process *process,
                                 const struct sprof_mapping *cover)
{
    if (sprof_image_is_elf(cover->image))
        return true;
    for (const struct sprof_mapping *under = sprof_process_next_mapping(process, cover->start);
         under && under->start < cover->end;
         under = sprof_process_next_mapping(process, under->end)) {
        struct sprof_mapping old = clip(*under, cover->start, cover->end);
        if (!sprof_moved_text_note_neighbour(moved, &old, old.start, old.end))
            return false;
    }
    return true;
}

bool sprof_moved_text_inherit(struct sprof_moved_text *child, const struct sprof_moved_text *parent)
{
    for (size_t i = 0; i < parent->unproved.count; i++) {
        if (!add(child, parent->unproved.items[i].mapping))
            return false;
    }
    return true;
}

/* The first part of `text` from `start` on that is still covered, and short enough to compare. */
static bool next_covered(const struct sprof_process *process, const struct sprof_mapping *text,
                         uint64_t start, struct sprof_mapping *part)
{
    for (const struct sprof_mapping *cover = sprof_process_next_mapping(process, start);
         cover && start < text->end && cover->start < text->end;
         cover = sprof_process_next_mapping(process, cover->end)) {
        if (sprof_image_is_elf(cover->image))
            continue;
        start = SPROF_MAX(start, cover->start);
        uint64_t limit = (start / SPROF_COMPARED_PAGE + SPROF_COMPARED_PAGES) * SPROF_COMPARED_PAGE;
        *part = clip(*text, start, SPROF_MIN(cover->end, limit));
        return part->start < part->end;
    }
    return false;
}

bool sprof_has_cover(const struct sprof_process *process, uint64_t start, uint64_t end)
{
    struct sprof_mapping part;
    return next_covered(process, &(struct sprof_mapping){.start = start, .end = end}, start, &part);
}

static bool restore_pages(struct sprof_process *process, const struct sprof_mapping *part,
                          const struct sprof_page_matches *matches)
{
    uint64_t base = part->start - part->start % SPROF_COMPARED_PAGE;
    for (uint64_t first = 0, after; first < SPROF_COMPARED_PAGES; first = after + 1) {
        for (after = first; after < SPROF_COMPARED_PAGES && matches->is_same[after];)
            after++;
        if (!sprof_process_map(process, clip(*part, base + first * SPROF_COMPARED_PAGE,
                                             base + after * SPROF_COMPARED_PAGE)))
            return false;
    }
    return true;
}

/* Goes on from where the last one ran out of time. */
static bool check(struct sprof_covered_text *text, struct sprof_process *process,
                  struct sprof_host *host, int32_t tid, uint64_t time_ns)
{
    struct sprof_page_matches matches;
    struct sprof_mapping part;
    while (host->ops.compare_text &&
           next_covered(process, &text->mapping, SPROF_MAX(text->checked_to, text->mapping.start),
                        &part)) {
        if (!host->ops.compare_text(host, tid, &part, &matches)) {
            if (errno != EAGAIN)
                break;
            text->due_ns = time_ns + BUSY_WAIT_NS;
            return true;
        }
        if (!restore_pages(process, &part, &matches))
            return false;
        text->checked_to = part.end;
    }
    text->checked_to = 0;
    text->due_ns = time_ns + (FIRST_WAIT_NS << text->checks++);
    return true;
}

bool sprof_moved_text_check(struct sprof_moved_text *moved, struct sprof_process *process,
                            struct sprof_host *host, int32_t tid, uint64_t time_ns)
{
    bool ok = true;
    size_t kept = 0;
    for (size_t i = 0; i < moved->unproved.count; i++) {
        struct sprof_covered_text text = moved->unproved.items[i];
        if (ok && time_ns >= text.due_ns)
            ok = check(&text, process, host, tid, time_ns);
        if (text.checks < MAX_CHECKS)
            moved->unproved.items[kept++] = text;
        else
            sprof_image_release(text.mapping.image);
    }
    moved->unproved.count = kept;
    return ok;
}

void sprof_moved_text_clear(struct sprof_moved_text *moved)
{
    for (size_t i = 0; i < moved->unproved.count; i++)
        sprof_image_release(moved->unproved.items[i].mapping.image);
    sprof_vec_free(&moved->unproved);
}
