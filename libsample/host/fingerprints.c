#include "host/fingerprints.h"

#include <stdlib.h>
#include <string.h>

#include "host/errand.h"

struct request {
    int32_t pid;
    size_t count;
    struct sprof_code_block blocks[];
};

static void read_blocks(void *state)
{
    struct request *request = state;
    sprof_read_fingerprints(request->pid, request->blocks, request->count);
}

bool sprof_fetch_fingerprints(int32_t pid, struct sprof_code_block *blocks, size_t count)
{
    struct request *request = malloc(sizeof(*request) + count * sizeof(*blocks));
    if (!request)
        return false;
    *request = (struct request){pid, count};
    memcpy(request->blocks, blocks, count * sizeof(*blocks));
    if (!sprof_run_errand(read_blocks, free, request, SPROF_ERRAND_PATIENCE_NS))
        return false;
    memcpy(blocks, request->blocks, count * sizeof(*blocks));
    free(request);
    return true;
}
