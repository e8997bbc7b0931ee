#include "jit/listing.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "support/clock.h"

enum {
    TAIL_SIZE = 256
};

static uint64_t hash_tail(const struct sprof_jit_listing *listing)
{
    char tail[TAIL_SIZE];
    size_t size = SPROF_MIN(listing->offset, sizeof(tail));
    ssize_t got = pread(listing->fd, tail, size, (off_t)(listing->offset - size));
    return got > 0 ? XXH3_64bits(tail, (size_t)got) : 0;
}

/* What is new was written between the last look and this one. */
static void look(struct sprof_jit_listing *listing)
{
    uint64_t before_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    struct stat status;
    if (fstat(listing->fd, &status) != 0)
        return;
    uint64_t wall_ns = sprof_clock_ns(CLOCK_REALTIME);
    uint64_t now_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    /* A file's time is that of the last tick. */
    uint64_t written_ns = sprof_timespec_ns(status.st_ctim) + SPROF_LONGEST_TICK_NS;
    uint64_t age_ns = wall_ns - SPROF_MIN(wall_ns, written_ns);
    listing->growth = (struct sprof_time_span){0, UINT64_MAX};
    if (listing->is_watched) {
        listing->growth.first_ns = listing->looked_ns;
        listing->growth.last_ns = SPROF_MAX(listing->looked_ns, now_ns - SPROF_MIN(now_ns, age_ns));
    }
    listing->looked_ns = before_ns;
    listing->size = (uint64_t)status.st_size;
    if (!listing->is_dump && hash_tail(listing) != listing->tail_hash) {
        listing->offset = 0;
        listing->in_long_line = false;
    }
}

bool sprof_jit_listing_read(struct sprof_jit_listing *listing, struct sprof_code_index *index,
                            size_t budget)
{
    if (!listing->is_behind)
        look(listing);
    listing->is_behind = false;
    bool ok = true;
    char chunk[SPROF_LISTING_CHUNK];
    for (size_t spent = 0; ok && !listing->is_corrupt && listing->offset < listing->size;) {
        uint64_t start = listing->offset;
        size_t memory = index->memory;
        ssize_t got = pread(listing->fd, chunk, SPROF_MIN(sizeof(chunk), listing->size - start),
                            (off_t)start);
        if (got <= 0)
            break;
        ok = listing->is_dump ? sprof_take_dump_chunk(listing, index, chunk, (size_t)got)
                              : sprof_take_map_chunk(listing, index, chunk, (size_t)got);
        spent += (size_t)got + (index->memory - SPROF_MIN(index->memory, memory));
        listing->is_behind = listing->offset > start && spent >= budget;
        if (listing->offset == start || listing->is_behind)
            break;
    }
    listing->tail_hash = listing->is_dump ? 0 : hash_tail(listing);
    return ok;
}
