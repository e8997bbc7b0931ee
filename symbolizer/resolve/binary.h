/* Names the addresses of one binary, in any order; it needs no catalog. A unit's DWARF is read
 * once, when an address first falls in it. One thread at a time may use a binary. */
#ifndef SPROF_RESOLVE_BINARY_H
#define SPROF_RESOLVE_BINARY_H

#include "sprof/resolver.h"

/* Of a deeper chain of inlined functions, the innermost and the real function are kept. */
#define SPROF_MAX_INLINE_FRAMES 128

struct sprof_binary;

/* Opens a file or vDSO module; one with only a kind and a path takes the file at that path.
 * A file that cannot be used gives a binary that names nothing. NULL when memory runs out.
 * The module's strings and image must outlive the binary. */
struct sprof_binary *sprof_binary_open(const struct sprof_module *module,
                                       const struct sprof_resolver_options *options);
void sprof_binary_close(struct sprof_binary *binary);

/* False when the binary is missing or has no code at that offset. */
bool sprof_binary_address_of(const struct sprof_binary *binary, uint64_t file_offset,
                             uint64_t *elf_addr);

/* Fills `frames`, innermost first, and returns their number, or 0 when memory runs out.
 * What they point to lasts as long as the binary. */
uint32_t sprof_binary_resolve(struct sprof_binary *binary, uint64_t elf_addr,
                              struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES]);

/* As sprof_resolver_module_note(), for the addresses so far. False when nothing is amiss. */
bool sprof_binary_note(const struct sprof_binary *binary, struct sprof_error *note);

#endif
