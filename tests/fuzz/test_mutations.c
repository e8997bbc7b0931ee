/* Each fuzz target on its seeds, and on the same few mutations of them at every run. */
#include <glob.h>
#include <sys/stat.h>

#include "fuzz/target.h"
#include "harness/files.h"
#include "harness/program.h"
#include "harness/random.h"
#include "harness/suite.h"
#include "support/vec.h"

struct seed {
    const char *bytes;
    size_t size;
};

static void mutate(uint8_t *bytes, size_t size, uint64_t *state)
{
    static const uint64_t edges[] = {0,         1,          0x7f,      0x80,
                                     INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX};
    size_t at = next_random(state) % size;
    size_t from = next_random(state) % size;
    uint64_t random = next_random(state);
    size_t width = SPROF_MIN((size_t)1 << (random >> 62), size - at);
    switch (next_random(state) % 4) {
    case 0:
        bytes[at] ^= 1 << random % 8;
        break;
    case 1:
        bytes[at] = (uint8_t)random;
        break;
    case 2:
        memcpy(bytes + at, &edges[random % SPROF_COUNT_OF(edges)], width);
        break;
    default:
        memmove(bytes + at, bytes + from, SPROF_MIN(width, size - from));
    }
}

static bool run_mutated(const struct fuzz_target *target, struct seed seed, uint64_t *state)
{
    size_t size = next_random(state) % 16 ? seed.size : 1 + next_random(state) % seed.size;
    uint8_t *bytes = exact_copy(seed.bytes, size);
    for (uint64_t left = 1 + next_random(state) % 4; left > 0; left--)
        mutate(bytes, size, state);
    bool accepted = target->run(bytes, size);
    free(bytes);
    return accepted;
}

static struct seed *make_seeds(const struct fuzz_target *target, size_t *count)
{
    ck_assert_int_eq(mkdir(SEED_FOLDER, 0700), 0);
    target->make_seeds();
    glob_t files;
    ck_assert_int_eq(glob(SEED_FOLDER "/*", 0, NULL, &files), 0);
    *count = files.gl_pathc;
    struct seed *seeds = keep(calloc(*count, sizeof(*seeds)));
    for (size_t i = 0; i < *count; i++)
        seeds[i].bytes = file_contents(files.gl_pathv[i], &seeds[i].size);
    globfree(&files);
    return seeds;
}

START_TEST(mutations_are_survived)
{
    const struct fuzz_target *target = fuzz_targets[_i];
    size_t count;
    const struct seed *seeds = make_seeds(target, &count);
    const char *corpus = getenv("SPROF_FUZZ_SEEDS");
    if (corpus) {
        char *folder;
        ck_assert_int_gt(asprintf(&folder, "%s/%s", corpus, target->name), 0);
        run_ok(ARGV("cp", "-rT", SEED_FOLDER, keep(folder)));
        return;
    }
    unsigned accepted = 0;
    uint64_t state = 1;
    for (unsigned round = 0; round < target->quick_rounds; round++)
        accepted += run_mutated(target, seeds[round % count], &state);
    /* Otherwise the target has stopped reaching its parser, or its refusals. */
    ck_assert_msg(accepted > target->quick_rounds / 100 && accepted < target->quick_rounds,
                  "%s accepted %u of %u", target->name, accepted, target->quick_rounds);
}

void add_tests(TCase *tests)
{
    int count = 0;
    while (fuzz_targets[count])
        count++;
    tcase_add_loop_test(tests, mutations_are_survived, 0, count);
}
