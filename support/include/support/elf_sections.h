/* A program runs without section headers, since the loader goes by its segments. These lead to the
 * unwind tables and the exported symbols, which are given sections again, in memory only. */
#ifndef SPROF_SUPPORT_ELF_SECTIONS_H
#define SPROF_SUPPORT_ELF_SECTIONS_H

#include <gelf.h>
#include <stdbool.h>

/* True for a loadable file whose sections are gone, or have lost their names. */
bool sprof_elf_lacks_sections(Elf *elf);

/* Another view of the file `fd`, read whole into memory; or NULL. Its raw bytes are the file's. */
Elf *sprof_elf_with_sections(Elf *elf, int fd);

/* Whether the above was needed. */
bool sprof_elf_has_restored_sections(Elf *elf);

/* libdw overlooks an .eh_frame_hdr that follows .eh_frame. It then reads up to the first end
 * marker, which BOLT puts between the functions that it moved and the rest. Call it before reading
 * either. */
void sprof_elf_put_index_first(Elf *elf);

#endif
