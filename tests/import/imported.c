#include "import/imported.h"

#include <string.h>

#include "harness/files.h"
#include "harness/random.h"

struct perf_file made;

const struct transcript *import_made(void)
{
    perf_write(&made, "perf.data");
    struct transcript *transcript = keep(malloc(sizeof(*transcript)));
    *transcript = transcribe_file("perf.data");
    ck_assert_msg(transcript->read, "%s", transcript->error.message);
    return transcript;
}

const char *stacks_of(const struct transcript *transcript)
{
    char *stacks = keep(calloc(1, strlen(transcript->samples) + 1));
    for (const char *at = transcript->samples; (at = strstr(at, "| "));) {
        at += strlen("| ");
        strncat(stacks, at, strcspn(at, "\n") + 1);
    }
    return stacks;
}

static void corrupt(char *bytes, size_t size, uint64_t *state)
{
    static const uint64_t extremes[] = {0, 1, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX};
    size_t at = next_random(state) % (size - sizeof(uint64_t));
    if (next_random(state) % 2)
        bytes[at] = (char)next_random(state);
    else
        memcpy(bytes + (at & ~(size_t)3), &extremes[next_random(state) % SPROF_COUNT_OF(extremes)],
               sizeof(uint64_t));
}

unsigned import_corrupted(const char *bytes, size_t size, uint64_t seed, unsigned copies)
{
    char *copy = keep(malloc(size));
    unsigned read = 0;
    for (unsigned i = 0; i < copies; i++) {
        memcpy(copy, bytes, size);
        for (unsigned changes = 0; changes <= i % 8; changes++)
            corrupt(copy, size, &seed);
        put_file("corrupt.data", copy, size);
        struct transcript transcript = transcribe_file("corrupt.data");
        ck_assert(transcript.read || strstr(transcript.error.message, "corrupt.data"));
        read += transcript.read;
        transcript_free(&transcript);
    }
    return read;
}
