/* The facts about an ELF file that both recording and reporting need. */
#ifndef SPROF_SUPPORT_ELF_FILE_H
#define SPROF_SUPPORT_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#define SPROF_SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* These return NULL for anything but ELF. The descriptor or bytes must outlive the result. A
 * file without section headers gets those that its segments imply. */
Elf *sprof_elf_from_fd(int fd, Elf_Cmd mode);
Elf *sprof_elf_from_memory(const void *bytes, size_t size);

/* Points `*build_id` into the file and returns its size, or 0 when there is none. */
size_t sprof_elf_build_id(Elf *elf, const uint8_t **build_id);

/* The address that objdump shows for an offset in an executable segment. False outside them. */
bool sprof_elf_addr_of_offset(Elf *elf, uint64_t file_offset, uint64_t *elf_addr);

/* NULL when absent. */
Elf_Scn *sprof_elf_section(Elf *elf, const char *name);

/* Whether it holds more than a stripped binary does: DWARF or a symbol table. */
bool sprof_elf_has_debug_data(Elf *elf);

/* Goes through the symbols that a file defines: those of .symtab, or else the exported ones. */
struct sprof_elf_symbols {
    Elf *elf;
    Elf_Data *table;
    size_t names_section;
    int next;
};

struct sprof_elf_symbols sprof_elf_symbols_of(Elf *elf);

/* The next one's name; NULL at the end. */
const char *sprof_elf_next_symbol(struct sprof_elf_symbols *symbols, GElf_Sym *symbol);

struct sprof_hex {
    char text[2 * 32 + 1];
};

/* A build id as file names spell it, up to its 32nd byte. */
struct sprof_hex sprof_hex_of(const void *bytes, size_t size);

#endif
