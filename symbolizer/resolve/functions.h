/* Interns the functions of one module. Their `id` is SPROF_NO_ID until the resolver sets it. */
#ifndef SPROF_RESOLVE_FUNCTIONS_H
#define SPROF_RESOLVE_FUNCTIONS_H

#include "sprof/resolver.h"
#include "support/arena.h"
#include "support/buffer.h"
#include "support/map.h"

/* A zeroed one is empty. */
struct sprof_functions {
    struct sprof_map interned;
    struct sprof_arena texts;
    struct sprof_buffer key;
};

/* Equal descriptions are one function. */
struct sprof_description {
    const char *name;
    bool can_be_shortened; /* the name is C++ or Rust */
    bool is_unnamed;
    const char *file; /* must outlive the table */
    uint32_t line;
    uint32_t scope; /* tells apart local functions that share a name and have no file */
};

/* These return NULL when memory runs out. */
struct sprof_function *sprof_functions_add(struct sprof_functions *functions,
                                           const struct sprof_description *description);

/* Takes the name in `description` to be a symbol, and tidies it first. */
struct sprof_function *sprof_functions_add_symbol(struct sprof_functions *functions,
                                                  struct sprof_description description,
                                                  const char *suffix);

struct sprof_function *sprof_functions_add_unnamed(struct sprof_functions *functions,
                                                   const char *module_name, uint64_t address);

/* The description that gives this function again. */
struct sprof_description sprof_function_description(const struct sprof_function *function);

void sprof_functions_free(struct sprof_functions *functions);

#endif
