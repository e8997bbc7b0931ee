#include <dwarf.h>

#include "resolve/lines.h"
#include "support/cursor.h"

struct machine {
    const struct sprof_line_header *header;
    struct sprof_line_rows *rows;
    struct sprof_findings *findings;
    struct sprof_cursor program;
    uint64_t code_start;
    struct sprof_line_row row;
    size_t sequence_first;
    uint64_t sequence_start;
    uint64_t address;
};

static const struct sprof_line_row first_row = {.file = 1, .line = 1};

static void add_row(struct machine *machine)
{
    struct sprof_line_rows *rows = machine->rows;
    machine->row.address = (uint32_t)machine->address;
    if (rows->all.count == machine->sequence_first)
        machine->sequence_start = machine->address;
    else if (rows->all.items[rows->all.count - 1].address == machine->row.address)
        rows->all.count--; /* of several rows at one address, only the last covers any code */
    if (!sprof_allocated(machine->findings, sprof_vec_push(&rows->all, machine->row)))
        sprof_cursor_fail(&machine->program);
    machine->row.discriminator = 0;
}

static void end_sequence(struct machine *machine)
{
    struct sprof_line_rows *rows = machine->rows;
    size_t first = machine->sequence_first;
    if (rows->all.count > first && machine->sequence_start >= machine->code_start) {
        struct sprof_range sequence = {machine->sequence_start, machine->address, (uint32_t)first,
                                       (uint32_t)(rows->all.count - first)};
        sprof_allocated(machine->findings, sprof_ranges_add(&rows->sequences, sequence));
    } else {
        rows->all.count = first;
    }
    machine->sequence_first = rows->all.count;
    machine->row = first_row;
    machine->address = 0;
}

static void advance(struct machine *machine, uint64_t instructions)
{
    machine->address += instructions * machine->header->instruction_size;
}

static void run_extended(struct machine *machine)
{
    struct sprof_cursor operands =
        sprof_cursor_slice(&machine->program, sprof_cursor_varint(&machine->program));
    uint8_t opcode = sprof_cursor_u8(&operands);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(machine);
    else if (opcode == DW_LNE_set_address)
        machine->address = sprof_cursor_uint(&operands, SPROF_MIN(operands.left, sizeof(uint64_t)));
    else if (opcode == DW_LNE_set_discriminator)
        machine->row.discriminator = (uint32_t)sprof_cursor_varint(&operands);
}

static void run_standard(struct machine *machine, uint8_t opcode)
{
    const struct sprof_line_header *header = machine->header;
    struct sprof_cursor *program = &machine->program;
    switch (opcode) {
    case 0:
        run_extended(machine);
        break;
    case DW_LNS_copy:
        add_row(machine);
        break;
    case DW_LNS_advance_pc:
        advance(machine, sprof_cursor_varint(program));
        break;
    case DW_LNS_advance_line:
        machine->row.line += (uint32_t)sprof_cursor_signed_varint(program);
        break;
    case DW_LNS_set_file:
        machine->row.file = (uint32_t)sprof_cursor_varint(program);
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (unsigned)(UINT8_MAX - header->opcode_base) / header->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->address += sprof_cursor_u16(program);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
            sprof_cursor_varint(program);
    }
}

void sprof_line_rows_read(struct sprof_line_rows *rows, const struct sprof_line_header *header,
                          uint64_t code_start, struct sprof_findings *findings)
{
    struct machine machine = {header,          rows,       findings,
                              header->program, code_start, .row = first_row};
    while (machine.program.left > 0) {
        uint8_t opcode = sprof_cursor_u8(&machine.program);
        if (opcode < header->opcode_base) {
            run_standard(&machine, opcode);
            continue;
        }
        unsigned special = (unsigned)opcode - header->opcode_base;
        advance(&machine, special / header->line_range);
        machine.row.line += (uint32_t)header->line_base + special % header->line_range;
        add_row(&machine);
    }
    findings->corrupt |= machine.program.failed || rows->all.count > machine.sequence_first;
    sprof_allocated(findings, sprof_ranges_seal(&rows->sequences));
}

void sprof_line_rows_free(struct sprof_line_rows *rows)
{
    sprof_vec_free(&rows->all);
    sprof_ranges_free(&rows->sequences);
}

const struct sprof_line_row *sprof_line_rows_find(const struct sprof_line_rows *rows,
                                                  uint64_t address)
{
    const struct sprof_range *sequence = sprof_ranges_find(&rows->sequences, address);
    if (!sequence)
        return NULL;
    const struct sprof_line_row *row = &rows->all.items[sequence->value];
    uint32_t start = row->address;
    for (size_t count = sequence->rank; count > 1; count -= count / 2) {
        if (row[count / 2].address - start <= (uint32_t)address - start)
            row += count / 2;
    }
    return row;
}
