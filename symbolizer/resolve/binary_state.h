/* The inside of a binary, for the code that opens it and the code that reads names from it. */
#ifndef SPROF_RESOLVE_BINARY_STATE_H
#define SPROF_RESOLVE_BINARY_STATE_H

#include "resolve/binary.h"
#include "resolve/describe.h"
#include "resolve/notes.h"
#include "resolve/packed.h"

struct sprof_binary {
    struct sprof_module module;
    struct sprof_condition condition;
    struct sprof_object file;
    struct sprof_object debug_file;
    struct sprof_object shared_debug_file;
    struct sprof_object mini_debug_info;
    struct sprof_package package;
    struct sprof_functions functions;
    struct sprof_units units;
    struct sprof_describer describer;
    struct sprof_symbols symbols;
    bool has_bounds;
    struct sprof_ranges bounds;
    bool has_sizeless;
    struct sprof_symbols sizeless;
    struct sprof_packed packed;
};

/* The symbol that provably holds an address, or NULL. */
struct sprof_symbol *sprof_binary_symbol(struct sprof_binary *binary, uint64_t elf_addr);

#endif
