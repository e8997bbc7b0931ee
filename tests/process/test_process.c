/* Holds the mappings of a family of processes to a table with one entry for each page. */
#include <string.h>

#include "harness/random.h"
#include "harness/suite.h"
#include "process/process.h"

enum {
    PAGES = 3000,
    PROCESSES = 3,
    IMAGES = 4
};

struct page {
    const struct sprof_image *image;
    uint64_t offset;
};

static struct sprof_image images[IMAGES];
static struct sprof_process processes[PROCESSES];
static struct page models[PROCESSES][PAGES];

static void check_process(const struct sprof_process *process, const struct page *model)
{
    size_t wrong = 0;
    const struct sprof_image *next_file = NULL;
    for (uint64_t addr = PAGES; addr-- > 0;) {
        const struct sprof_mapping *found = sprof_process_mapping(process, addr);
        wrong += (found ? found->image : NULL) != model[addr].image;
        wrong += found && found->offset + addr - found->start != model[addr].offset;
        if (model[addr].image == &images[0])
            next_file = &images[0];
        const struct sprof_mapping *file = sprof_process_next_file(process, addr);
        wrong += (file ? file->image : NULL) != next_file;
        wrong += model[addr].image == &images[0] && file != found;
    }
    ck_assert_uint_eq(wrong, 0);
    size_t count = 0;
    for (const struct sprof_mapping *mapping = sprof_process_next_mapping(process, 0); mapping;
         mapping = sprof_process_next_mapping(process, mapping->end))
        count++;
    ck_assert_uint_eq(count, process->mapping_count);
}

static void map_at_random(size_t process, uint64_t *seed)
{
    uint64_t start = next_random(seed) % PAGES;
    uint64_t length = 1 + next_random(seed) % (next_random(seed) % 500 == 0 ? PAGES / 2 : 3);
    size_t image = next_random(seed) % 200 == 0 ? 0 : 1 + next_random(seed) % (IMAGES - 1);
    struct sprof_mapping mapping = {start, SPROF_MIN(start + length, PAGES),
                                    next_random(seed) % 9999, &images[image]};
    ck_assert(sprof_process_map(&processes[process], mapping));
    for (uint64_t addr = start; addr < mapping.end; addr++)
        models[process][addr] = (struct page){mapping.image, mapping.offset + addr - start};
}

START_TEST(mappings_replace_each_other_and_children_keep_their_own)
{
    uint64_t seed = 7;
    for (size_t i = 0; i < IMAGES; i++)
        images[i] = (struct sprof_image){
            .module.kind = i == 0 ? SPROF_MODULE_FILE : SPROF_MODULE_JIT, .references = 1};
    size_t most_blocks = 0;
    for (size_t round = 0; round < 30; round++) {
        for (int i = 0; i < 600; i++)
            map_at_random(next_random(&seed) % PROCESSES, &seed);
        for (size_t i = 0; i < PROCESSES; i++)
            check_process(&processes[i], models[i]);
        size_t child = round % PROCESSES;
        size_t parent = (round + 1) % PROCESSES;
        most_blocks = SPROF_MAX(most_blocks, processes[parent].blocks.count);
        ck_assert(sprof_process_inherit(&processes[child], &processes[parent]));
        memcpy(models[child], models[parent], sizeof(models[child]));
    }
    ck_assert_uint_gt(most_blocks, 5);
    for (size_t i = 0; i < PROCESSES; i++)
        sprof_process_unmap_all(&processes[i]);
    for (size_t i = 0; i < IMAGES; i++)
        ck_assert_uint_eq(images[i].references, 1);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, mappings_replace_each_other_and_children_keep_their_own);
}
