/* Source files as people read them: the text of a line, and a short name for a path. */
#ifndef SPROF_SOURCE_SOURCES_H
#define SPROF_SOURCE_SOURCES_H

#include "source/source_version.h"
#include "sprof/input.h"
#include "sprof/resolver.h"
#include "support/arena.h"
#include "support/map.h"

/* Running out of memory sets `failed` for good. Results last until it is cleared. */
struct sprof_sources {
    const struct sprof_input *input;
    struct sprof_map files;
    struct sprof_map path_tails;
    struct sprof_arena arena;
    const char *first_unread; /* the first unreadable file, by absolute path if any has one */
    int first_unread_errno;
    const char *first_refused; /* the first that is of another version */
    const struct sprof_catalog *catalog;
    const struct sprof_resolver *resolver;
    uint32_t functions_seen;
    bool failed;
};

struct sprof_sources sprof_sources_empty(const struct sprof_input *input);
void sprof_sources_clear(struct sprof_sources *sources);

/* Takes the lines that were packed into `catalog`, which outrank the files. A file that the
 * resolver's binaries show to be of another version gives no lines. Both must outlive it. */
void sprof_sources_use_build(struct sprof_sources *sources, const struct sprof_catalog *catalog,
                             const struct sprof_resolver *resolver);
bool sprof_sources_is_packed(struct sprof_sources *sources, const char *path, uint32_t line);

/* Of the file at hand. One that has packed lines is not looked at. */
enum sprof_source_version sprof_sources_version(struct sprof_sources *sources, const char *path);

/* The MD5 that the file at hand failed to have, or NULL. */
const uint8_t *sprof_sources_missed_digest(struct sprof_sources *sources, const char *path);

/* When the file was last written, in Unix time. 0 when it is out of reach. */
uint64_t sprof_sources_modified_ns(struct sprof_sources *sources, const char *path);

/* The line's own bytes, up to a newline or a NUL. NULL when out of reach. */
const char *sprof_sources_raw_line(struct sprof_sources *sources, const char *path, uint32_t line);

/* The line in UTF-8, trimmed, with one space for each run of blanks. NULL when out of reach. */
const char *sprof_sources_line(struct sprof_sources *sources, const char *path, uint32_t line);

/* A short name is the fewest last parts of a path that no other declared path ends with. */
void sprof_sources_declare(struct sprof_sources *sources, const char *path);
const char *sprof_sources_short_name(const struct sprof_sources *sources, const char *path);

#endif
