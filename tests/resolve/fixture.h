/* Resolves places in the known_places workloads. What these return lasts to the end of the test. */
#ifndef SPROF_TESTS_RESOLVE_FIXTURE_H
#define SPROF_TESTS_RESOLVE_FIXTURE_H

#include <string.h>

#include "harness/program.h"
#include "harness/suite.h"
#include "sprof/resolver.h"
#include "support/vec.h"

#define KNOWN_PLACES(variant) (WORKLOAD("known_places_" variant))
#define KNOWN_PLACES_SOURCE (SPROF_SOURCE_DIR "/tests/workloads/known_places.c")

struct mark {
    uint64_t offset;   /* of a return address */
    const char *chain; /* "inner:12 outer:30" */
};

struct marks {
    size_t count;
    struct mark at[16];
};

/* Runs the program to learn its marks. */
struct marks marks_of(const char *program);

/* The marks in `function`'s own body or inlined into it. */
struct marks marks_in(const struct marks *marks, const char *function);

/* The module as a recording would have it: with its build id, or else its size and time. */
struct sprof_module module_of(const char *path);

/* One module, whose id is 0, in a catalog of its own. */
struct fixture {
    struct sprof_catalog *catalog;
    struct sprof_resolver *resolver;
};

struct fixture fixture_for(struct sprof_module module,
                           const struct sprof_resolver_options *options);
void fixture_attach(struct fixture fixture, struct sprof_attachment attachment);
const struct sprof_place *place_at(struct fixture fixture, uint64_t offset, bool is_return);

/* The function that a mark's code really is in. */
const struct sprof_function *function_at(struct fixture fixture, struct mark mark);

/* "" when there is none. */
const char *note_of(struct fixture fixture);

void assert_marks_resolve(struct fixture fixture, const struct marks *marks);
void assert_marks_unnamed(struct fixture fixture, const struct marks *marks);

void write_whole_file(const char *path, const char *bytes, size_t size);

#endif
