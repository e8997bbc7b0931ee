#include "jit/code_index.h"

#include <string.h>

enum {
    PAGE_BITS = 12,
    MAX_CODE_SIZE = 64 << 20,
    /* Bounds the history of addresses that are reused without end. */
    MAX_ENTRIES_IN_PAGE = 512,
    PAGE_MEMORY = 160
};

struct entry {
    struct sprof_jit_code code;
    uint32_t layer;
    uint32_t references;
    bool is_replaced;
    char name[];
};

struct page {
    SPROF_VEC(struct entry *) entries; /* oldest first */
    uint64_t version;
    bool has_gaps; /* some of its history was forgotten */
};

static const struct page *page_of(const struct sprof_code_index *index, uint64_t addr)
{
    static const struct page empty;
    uint64_t number = addr >> PAGE_BITS;
    const struct page *page = sprof_map_find(&index->pages, &number, sizeof(number));
    return page ? page : &empty;
}

/* The next older entry that holds the address, from `*place` down. */
static const struct entry *next_holder(const struct page *page, uint64_t addr, size_t *place)
{
    while (*place > 0) {
        const struct entry *entry = page->entries.items[--*place];
        if (addr - entry->code.start < entry->code.size)
            return entry;
    }
    return NULL;
}

static size_t memory_of(const struct entry *entry)
{
    return sizeof(*entry) + strlen(entry->name) + 4 * sizeof(void *);
}

static void release(struct sprof_code_index *index, struct entry *entry)
{
    if (--entry->references > 0)
        return;
    index->memory -= memory_of(entry);
    free(entry);
}

static void forget_oldest(struct sprof_code_index *index, struct page *page)
{
    struct entry **all = page->entries.items;
    size_t victim = 0;
    while (victim < page->entries.count && !all[victim]->is_replaced)
        victim++;
    victim = victim < page->entries.count ? victim : 0;
    page->has_gaps = true;
    release(index, all[victim]);
    memmove((void *)&all[victim], (void *)&all[victim + 1],
            (--page->entries.count - victim) * sizeof(void *));
}

static bool add_to_page(struct sprof_code_index *index, uint64_t number, struct entry *entry)
{
    bool added;
    struct page *page = sprof_map_put(&index->pages, &number, sizeof(number), &added);
    if (!page)
        return false;
    index->memory += added ? PAGE_MEMORY : 0;
    for (size_t i = 0; i < page->entries.count; i++) {
        struct entry *old = page->entries.items[i];
        if (old->code.start < entry->code.start + entry->code.size &&
            entry->code.start < old->code.start + old->code.size) {
            old->is_replaced = true;
            entry->layer = SPROF_MAX(entry->layer, old->layer + 1);
        }
    }
    if (page->entries.count == MAX_ENTRIES_IN_PAGE)
        forget_oldest(index, page);
    if (!sprof_vec_push(&page->entries, entry))
        return false;
    entry->references++;
    page->version = index->version;
    return true;
}

static bool is_repeat(const struct sprof_code_index *index, const struct sprof_jit_code *code)
{
    const struct page *page = page_of(index, code->start);
    const struct entry *old = next_holder(page, code->start, &(size_t){page->entries.count});
    return old && !old->is_replaced && old->code.start == code->start &&
           old->code.size == code->size && code->lines.size == 0 &&
           strcmp(old->name, code->name) == 0;
}

bool sprof_code_index_add(struct sprof_code_index *index, const struct sprof_jit_code *code)
{
    index->is_full |= index->memory >= index->memory_limit;
    if (index->is_full || code->size == 0 || code->size > MAX_CODE_SIZE ||
        code->start > UINT64_MAX - code->size || is_repeat(index, code))
        return true;
    size_t name_size = strlen(code->name) + 1;
    struct entry *entry = malloc(sizeof(*entry) + name_size);
    if (!entry)
        return false;
    *entry = (struct entry){.code = *code, .references = 1};
    entry->code.name = memcpy(entry->name, code->name, name_size);
    index->pages.value_size = sizeof(struct page);
    index->memory += memory_of(entry);
    index->version++;
    bool ok = true;
    uint64_t last = (code->start + code->size - 1) >> PAGE_BITS;
    for (uint64_t number = code->start >> PAGE_BITS; ok && number <= last; number++)
        ok = add_to_page(index, number, entry);
    release(index, entry);
    return ok;
}

void sprof_code_index_clear(struct sprof_code_index *index)
{
    for (size_t i = 0; i < sprof_map_count(&index->pages); i++) {
        struct page *page = sprof_map_at(&index->pages, i);
        for (size_t j = 0; j < page->entries.count; j++)
            release(index, page->entries.items[j]);
        sprof_vec_free(&page->entries);
    }
    sprof_map_clear(&index->pages);
    index->memory = 0;
}

const struct sprof_jit_code *sprof_code_index_newest(const struct sprof_code_index *index,
                                                     uint64_t addr)
{
    const struct page *page = page_of(index, addr);
    const struct entry *entry = next_holder(page, addr, &(size_t){page->entries.count});
    return entry ? &entry->code : NULL;
}

static const struct entry *find_owner(const struct page *page, uint64_t addr,
                                      struct sprof_time_span span, bool *is_doubtful)
{
    const struct entry *owner = NULL;
    const struct entry *oldest = NULL;
    size_t place = page->entries.count;
    *is_doubtful = true;
    for (const struct entry *entry; (entry = next_holder(page, addr, &place));) {
        oldest = entry;
        if (entry->code.made.first_ns > span.last_ns)
            continue;
        if (owner && strcmp(owner->name, entry->name) != 0)
            return NULL;
        owner = owner ? owner : entry;
        if (entry->code.made.last_ns <= span.first_ns)
            break;
    }
    if (oldest && oldest->code.made.last_ns > span.first_ns &&
        (!oldest->code.may_predate || page->has_gaps))
        return NULL;
    *is_doubtful = false;
    return owner ? owner : oldest;
}

uint32_t sprof_code_index_layer(const struct sprof_code_index *index, uint64_t addr,
                                uint64_t time_ns)
{
    bool is_doubtful;
    const struct entry *owner = find_owner(
        page_of(index, addr), addr, (struct sprof_time_span){time_ns, time_ns}, &is_doubtful);
    if (is_doubtful)
        return SPROF_DOUBTFUL_LAYER;
    return owner ? owner->layer : 0;
}

const struct sprof_jit_code *sprof_code_index_owner(const struct sprof_code_index *index,
                                                    uint64_t addr, struct sprof_time_span span,
                                                    bool *is_doubtful)
{
    const struct entry *owner = find_owner(page_of(index, addr), addr, span, is_doubtful);
    return owner && owner->name[0] ? &owner->code : NULL;
}

uint64_t sprof_code_index_changed(const struct sprof_code_index *index, uint64_t addr)
{
    return page_of(index, addr)->version;
}
