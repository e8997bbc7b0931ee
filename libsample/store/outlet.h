/* For a writer whose chunks go somewhere other than straight to a file. */
#ifndef SPROF_STORE_OUTLET_H
#define SPROF_STORE_OUTLET_H

#include "sprof/writer.h"

/* Takes each chunk, the first with the file's header, and the number of samples in it. */
struct sprof_outlet {
    void *context;
    bool (*take)(void *context, const void *bytes, size_t size, uint64_t samples,
                 struct sprof_error *error);
};

/* Otherwise as sprof_writer_create. */
struct sprof_writer *sprof_writer_to_outlet(struct sprof_outlet outlet,
                                            const struct sprof_catalog *catalog,
                                            const struct sprof_run *run, struct sprof_error *error);

#endif
