/* Names the addresses of one binary, in any order; it needs no catalog. A unit's DWARF is read
 * once, when an address first falls in it. One thread at a time may use a binary. */
#ifndef SPROF_RESOLVE_BINARY_H
#define SPROF_RESOLVE_BINARY_H

#include "resolve/ranges.h"
#include "sprof/resolver.h"
#include "support/cursor.h"

/* Of a deeper chain of inlined functions, the innermost and the real function are kept. */
#define SPROF_MAX_INLINE_FRAMES 128

struct sprof_binary;
struct sprof_finder;
struct sprof_object;
struct sprof_packed;
struct sprof_units;

/* Opens a file or vDSO module; one with only a kind and a path takes the file at that path.
 * A file that cannot be used gives a binary that names nothing. NULL when memory runs out.
 * The module's strings and image must outlive the binary. */
struct sprof_binary *sprof_binary_open(const struct sprof_module *module,
                                       const struct sprof_resolver_options *options);

/* Likewise, answering from `packed` where it can. The binary takes over its contents. */
struct sprof_binary *sprof_binary_open_packed(const struct sprof_module *module,
                                              struct sprof_finder *finder,
                                              struct sprof_packed *packed);
void sprof_binary_close(struct sprof_binary *binary);

bool sprof_binary_is_packed(const struct sprof_binary *binary);
bool sprof_binary_has_lines(const struct sprof_binary *binary);

/* Its DWARF, to be read only under a guard. NULL when it has none. */
struct sprof_units *sprof_binary_units(struct sprof_binary *binary);
const struct sprof_object *sprof_binary_file(const struct sprof_binary *binary);

/* When the file was last written, in Unix time. 0 when unknown. */
uint64_t sprof_binary_modified_ns(const struct sprof_binary *binary);

/* False when the binary is missing or has no code at that offset. */
bool sprof_binary_address_of(const struct sprof_binary *binary, uint64_t file_offset,
                             uint64_t *elf_addr);

struct sprof_machine_code {
    struct sprof_cursor bytes; /* at least to the end of its function; never empty */
    uint64_t elf_addr;
    unsigned machine;
};

/* The code that starts at an offset. False as above. */
bool sprof_binary_code(const struct sprof_binary *binary, uint64_t file_offset,
                       struct sprof_machine_code *code);

/* The ELF addresses that bound the function around one, by its symbol or else by CFI. */
bool sprof_binary_bounds(struct sprof_binary *binary, uint64_t elf_addr,
                         struct sprof_range *bounds);

/* Fills `frames`, innermost first, and returns their number, or 0 when memory runs out.
 * What they point to lasts as long as the binary. */
uint32_t sprof_binary_resolve(struct sprof_binary *binary, uint64_t elf_addr,
                              struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES]);

#define SPROF_MD5_SIZE 16

/* Gives the MD5 of each source file that was named so far, where the compiler recorded it. Stops
 * with false when `visit` does. */
typedef bool sprof_digest_visitor(void *context, const char *path, const uint8_t *md5);
bool sprof_binary_visit_digests(const struct sprof_binary *binary, sprof_digest_visitor *visit,
                                void *context);

/* As sprof_resolver_module_note(), for the addresses so far. False when nothing is amiss. */
bool sprof_binary_note(const struct sprof_binary *binary, struct sprof_error *note);

/* The binary that a resolver has opened for a module. NULL when there is none. */
struct sprof_binary *sprof_resolver_binary(const struct sprof_resolver *resolver, uint32_t module);

#endif
