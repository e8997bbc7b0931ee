#include "field/variables.h"

#include <dwarf.h>

enum {
    MAX_NESTING = 256,
    WORD = 8
};

/* The locations that say something of an address. */
enum place_kind {
    ELSEWHERE,
    IN_MEMORY,  /* at base + displacement */
    AS_VALUE,   /* it equals base + displacement */
    ENTRY_VALUE /* likewise, by what the base held when the function began */
};

struct place {
    enum place_kind kind;
    uint8_t base; /* SPROF_NO_OPERAND for the CFA */
    uint64_t displacement;
    bool is_indirect; /* the memory has its address */
};

struct reader {
    struct sprof_body *body;
    struct sprof_types *types;
    struct sprof_findings *findings;
    struct sprof_location_tables tables;
    struct sprof_code_origin origin;
    struct place frame_base;
    struct sprof_type *type; /* of the variable that is being read, once it is needed */
    unsigned nesting;        /* of the scope that is being read; 0 for the function itself */
    bool is_pascal;
    bool awaits_first_argument; /* no hidden one comes before it */
    uintptr_t last_visited;
};

struct variable {
    Dwarf_Die *die;
    uint32_t first_step;
    uint32_t end_step;
    uint64_t piece_offset;
    uint64_t piece_size; /* 0 for all of it */
};

static bool accept(struct sprof_cursor *in, uint8_t operation)
{
    return in->left > 0 && *in->at == operation && sprof_cursor_bytes(in, 1);
}

static struct place place_of(enum place_kind kind, uint8_t base, uint64_t displacement)
{
    return (struct place){.kind = kind, .base = base, .displacement = displacement};
}

static struct place read_start(const struct reader *reader, struct sprof_cursor *in)
{
    unsigned operation = sprof_cursor_u8(in);
    if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31)
        return place_of(AS_VALUE, (uint8_t)(operation - DW_OP_reg0), 0);
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)
        return place_of(IN_MEMORY, (uint8_t)(operation - DW_OP_breg0),
                        sprof_cursor_signed_varint(in));
    if (operation == DW_OP_regx) /* Free Pascal's way for any register */
        return place_of(AS_VALUE, sprof_cursor_u8(in), 0);
    if (operation == DW_OP_bregx) {
        uint8_t base = sprof_cursor_u8(in);
        return place_of(IN_MEMORY, base, sprof_cursor_signed_varint(in));
    }
    if (operation == DW_OP_call_frame_cfa)
        return place_of(IN_MEMORY, SPROF_NO_OPERAND, 0);
    if (operation == DW_OP_fbreg && reader->frame_base.kind != ELSEWHERE)
        return place_of(IN_MEMORY, reader->frame_base.base,
                        reader->frame_base.displacement + sprof_cursor_signed_varint(in));
    if ((operation == DW_OP_entry_value || operation == DW_OP_GNU_entry_value) && accept(in, 1))
        return place_of(ENTRY_VALUE, (uint8_t)(sprof_cursor_u8(in) - DW_OP_reg0), 0);
    sprof_cursor_fail(in);
    return (struct place){0};
}

/* Reads up to the next piece. An expression that is not understood fails the cursor. */
static struct place read_place(const struct reader *reader, struct sprof_cursor *in)
{
    if (in->left == 0 || *in->at == DW_OP_piece)
        return (struct place){0};
    struct place place = read_start(reader, in);
    if (accept(in, DW_OP_plus_uconst))
        place.displacement += sprof_cursor_varint(in);
    if (place.kind == IN_MEMORY && accept(in, DW_OP_deref))
        place.is_indirect = true;
    else if (accept(in, DW_OP_stack_value))
        place.kind = place.kind == IN_MEMORY ? AS_VALUE : place.kind;
    else if (place.kind == ENTRY_VALUE)
        place.kind = ELSEWHERE;
    if (in->left > 0 && *in->at != DW_OP_piece)
        sprof_cursor_fail(in);
    return place;
}

static void declare(struct reader *reader, const struct variable *variable, uint8_t holder,
                    struct sprof_content content)
{
    struct sprof_body *body = reader->body;
    if (holder >= SPROF_GENERAL_REGISTERS || holder == sprof_host_abi.stack_pointer)
        return;
    uint32_t before = UINT32_MAX;
    uint32_t after = 0;
    for (uint32_t i = variable->first_step; i < variable->end_step; i++) {
        uint32_t *declared = &body->steps.items[i].declared[holder];
        if (*declared != before) {
            before = *declared;
            struct sprof_content joined =
                before ? sprof_join_declarations(body->declarations.items[before - 1], content)
                       : content;
            if (!sprof_allocated(reader->findings, sprof_vec_push(&body->declarations, joined)))
                return;
            after = (uint32_t)body->declarations.count;
        }
        *declared = after;
    }
}

static struct sprof_type *type_of(struct reader *reader, Dwarf_Die *variable)
{
    if (!reader->type)
        reader->type = sprof_type_of(reader->types, variable);
    return reader->type;
}

/* Reading a type takes long, so a variable that cannot change an answer is left out. */
static bool matters(const struct reader *reader, const struct variable *variable)
{
    for (uint32_t i = variable->first_step; i < variable->end_step; i++)
        if (reader->body->steps.items[i].matters)
            return true;
    return false;
}

static void add_value(struct reader *reader, struct variable variable, struct place place)
{
    if (place.kind == ENTRY_VALUE) {
        variable.first_step = reader->body->entry;
        variable.end_step = variable.first_step + 1;
    }
    if (place.base >= SPROF_GENERAL_REGISTERS ||
        (variable.piece_size && variable.piece_size != WORD) || !matters(reader, &variable))
        return;
    struct sprof_spot spot = {.type = type_of(reader, variable.die),
                              .offset = (int64_t)variable.piece_offset};
    struct sprof_type *pointee = sprof_settle(&spot, WORD) == SPROF_FIELD_NAMED
                                     ? sprof_pointee_at(reader->types, spot)
                                     : NULL;
    /* A pointer to a scalar may be taken for one to an array, which says nothing of its base. */
    if (!pointee || (place.displacement && pointee->kind != SPROF_TYPE_RECORD))
        return;
    declare(reader, &variable, place.base, sprof_pointer_content(pointee, -place.displacement));
}

static void add_memory(struct reader *reader, const struct variable *variable, struct place place)
{
    if (!matters(reader, variable))
        return;
    struct sprof_type *type = type_of(reader, variable->die);
    /* A scalar may be said to be in any memory that holds a copy of it. */
    if (type->kind == SPROF_TYPE_RECORD && !variable->piece_size && !place.displacement &&
        !place.is_indirect)
        declare(reader, variable, place.base, sprof_pointer_content(type, 0));
    if (place.base != SPROF_NO_OPERAND && place.base != sprof_host_abi.stack_pointer &&
        place.base != sprof_host_abi.frame_pointer)
        return;
    struct sprof_local local = {.first_step = variable->first_step,
                                .end_step = variable->end_step,
                                .base = place.base,
                                .is_indirect = place.is_indirect,
                                .displacement = place.displacement,
                                .size = variable->piece_size ? variable->piece_size : type->size,
                                .piece_offset = variable->piece_offset,
                                .type = type};
    reader->body->has_indirect_locals |= place.is_indirect;
    sprof_allocated(reader->findings, sprof_vec_push(&reader->body->locals, local));
}

static void add_expression(struct reader *reader, struct variable variable, struct sprof_cursor in)
{
    while (in.left > 0) {
        struct place place = read_place(reader, &in);
        variable.piece_size = accept(&in, DW_OP_piece) ? (uint32_t)sprof_cursor_varint(&in) : 0;
        if (in.failed)
            return;
        if (place.kind == IN_MEMORY)
            add_memory(reader, &variable, place);
        else if (place.kind != ELSEWHERE)
            add_value(reader, variable, place);
        variable.piece_offset += variable.piece_size;
    }
}

/* An empty range tells of the registers between two instructions. Where paths join, it may be true
 * of only one of them. */
static bool holds_between(const struct sprof_body *body, uint32_t step, uint64_t address)
{
    if (step == body->steps.count || body->steps.items[step].address != address ||
        body->steps.items[step].is_target)
        return false;
    return step == body->entry || (step > 0 && body->steps.items[step - 1].falls_through);
}

static void add_range(struct reader *reader, Dwarf_Die *die, uint64_t start, uint64_t end,
                      struct sprof_cursor expression)
{
    struct variable variable = {.die = die,
                                .first_step = sprof_step_from(reader->body, start),
                                .end_step = sprof_step_from(reader->body, end)};
    variable.end_step += start == end && holds_between(reader->body, variable.first_step, start);
    if (variable.first_step < variable.end_step)
        add_expression(reader, variable, expression);
}

/* The step after the prologue has copied an argument to a register; or SPROF_NO_ID. */
static uint32_t after_move_to(const struct sprof_body *body, uint8_t holder)
{
    uint32_t written = 0;
    for (uint32_t i = body->entry; i + 1 < body->steps.count; i++) {
        const struct sprof_body_step *step = &body->steps.items[i];
        const struct sprof_data_effect *effect = &step->effect;
        if (step->instruction.flow != SPROF_FLOW_NEXT || step[1].is_target)
            break;
        if (effect->written & sprof_register_bit(holder))
            return effect->operation == SPROF_OPERATION_SUM && effect->sum.scale == 1 &&
                           effect->sum.base == SPROF_NO_OPERAND && !effect->is_narrow &&
                           !(written & sprof_register_bit(effect->sum.index))
                       ? i + 1
                       : SPROF_NO_ID;
        written |= effect->written;
    }
    return SPROF_NO_ID;
}

/* Free Pascal gives one register for a whole routine, though it holds other things too, and the
 * optimiser may never have put the variable there. Only where a parameter arrives is sure. */
static void add_pascal_register(struct reader *reader, Dwarf_Die *die, struct place place)
{
    uint32_t start = reader->awaits_first_argument ? reader->body->entry
                                                   : after_move_to(reader->body, place.base);
    if (dwarf_tag(die) != DW_TAG_formal_parameter || start == SPROF_NO_ID)
        return;
    place.base = reader->awaits_first_argument ? sprof_host_abi.first_argument : place.base;
    struct variable variable = {.die = die, .first_step = start, .end_step = start + 1};
    if (place.kind == IN_MEMORY)
        add_memory(reader, &variable, place);
    else
        add_value(reader, variable, place);
}

/* How many steps of a scope overwrite a register, the epilogue aside. Sets the last of them. */
static size_t count_writes(const struct sprof_body *body, const struct sprof_ranges *scope,
                           uint8_t holder, const struct sprof_body_step **last)
{
    size_t count = 0;
    for (size_t i = 0; i < scope->all.count; i++) {
        uint32_t end = sprof_step_from(body, scope->all.items[i].end);
        for (uint32_t at = sprof_step_from(body, scope->all.items[i].start); at < end; at++) {
            const struct sprof_body_step *step = &body->steps.items[at];
            uint32_t written = step->instruction.flow == SPROF_FLOW_CALL
                                   ? sprof_host_abi.lost_in_calls
                                   : step->effect.written;
            if (written & sprof_register_bit(holder) &&
                step->effect.stepped != sprof_host_abi.stack_pointer) {
                count++;
                *last = step;
            }
        }
    }
    return count;
}

/* gcc gives a variable that was only ever in one register that register for its whole scope, even
 * where it holds other things. */
static void add_single_location(struct reader *reader, Dwarf_Die *die,
                                const struct sprof_ranges *scope, struct sprof_cursor expression)
{
    struct sprof_cursor rest = expression;
    struct place place = read_place(reader, &rest);
    if (reader->is_pascal && !place.displacement && place.kind != ELSEWHERE) {
        add_pascal_register(reader, die, place);
        return;
    }
    const struct sprof_body_step *writer = NULL;
    bool is_in_frame = place.base == sprof_host_abi.stack_pointer ||
                       (place.kind == IN_MEMORY && place.base == sprof_host_abi.frame_pointer);
    size_t writes = is_in_frame || place.kind == ELSEWHERE || place.base >= SPROF_GENERAL_REGISTERS
                        ? 0
                        : count_writes(reader->body, scope, place.base, &writer);
    for (size_t i = 0; writes == 0 && i < scope->all.count; i++)
        add_range(reader, die, scope->all.items[i].start, scope->all.items[i].end, expression);
    if (!writer)
        return;
    bool is_argument = dwarf_tag(die) == DW_TAG_formal_parameter;
    uint64_t start =
        is_argument ? scope->all.items[0].start : writer->address + writer->instruction.size;
    if (is_argument ? reader->nesting == 0 : writes == 1)
        add_range(reader, die, start, start, expression);
}

static void add_variable(struct reader *reader, Dwarf_Die *die, const struct sprof_ranges *scope)
{
    Dwarf_Attribute attribute;
    struct sprof_cursor expression;
    reader->body->has_variables = true;
    reader->type = NULL;
    if (!dwarf_hasattr(die, DW_AT_location) || !dwarf_attr(die, DW_AT_location, &attribute))
        return;
    if (sprof_single_location(&attribute, &expression)) {
        add_single_location(reader, die, scope, expression);
        return;
    }
    struct sprof_location_list list = sprof_location_list_of(&reader->tables, &attribute);
    while (sprof_next_location(&list))
        add_range(reader, die, list.start, list.end, list.expression);
}

static void add_call_site(struct reader *reader, Dwarf_Die *die)
{
    bool is_gnu = dwarf_tag(die) == DW_TAG_GNU_call_site;
    Dwarf_Attribute attribute;
    Dwarf_Addr after;
    if (dwarf_formaddr(dwarf_attr(die, is_gnu ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute),
                       &after) != 0)
        return;
    uint32_t next = sprof_step_from(reader->body, after);
    struct sprof_body_step *call = next > 0 ? &reader->body->steps.items[next - 1] : NULL;
    if (call && call->instruction.flow == SPROF_FLOW_CALL &&
        call->address + call->instruction.size == after)
        sprof_die_follow(die, is_gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &call->callee);
}

static void read_scope(struct reader *reader, Dwarf_Die *scope, unsigned nesting)
{
    struct sprof_ranges ranges = {0};
    sprof_add_die_ranges(&ranges, scope, (struct sprof_range){0}, reader->origin, reader->findings);
    Dwarf_Die die;
    SPROF_EACH_CHILD (&die, scope) {
        if (nesting > MAX_NESTING || (uintptr_t)die.addr <= reader->last_visited)
            break;
        reader->last_visited = (uintptr_t)die.addr;
        reader->nesting = nesting;
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(reader, &die, &ranges);
        else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            add_call_site(reader, &die);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
                 tag == DW_TAG_GNU_formal_parameter_pack)
            read_scope(reader, &die, nesting + 1);
        reader->awaits_first_argument &= tag != DW_TAG_formal_parameter;
    }
    sprof_ranges_free(&ranges);
}

/* Pascal's strings and interfaces pass for pointers, but are returned through an argument. */
static bool returns_in_register(struct sprof_types *types, Dwarf_Die *function)
{
    return !dwarf_hasattr(function, DW_AT_type) ||
           sprof_type_of(types, function)->kind == SPROF_TYPE_SCALAR;
}

/* A clone may have lost its result, and take something else in that register. */
static void add_result(struct reader *reader, Dwarf_Die *function)
{
    uint32_t entry = reader->body->entry;
    if (reader->is_pascal || dwarf_hasattr(function, DW_AT_abstract_origin) ||
        dwarf_hasattr(function, DW_AT_calling_convention) ||
        reader->body->steps.items[entry].declared[sprof_host_abi.result_address])
        return;
    struct sprof_type *type = sprof_type_of(reader->types, function);
    if (type->kind == SPROF_TYPE_RECORD && type->size > 2 * WORD)
        declare(reader, &(struct variable){.first_step = entry, .end_step = entry + 1},
                sprof_host_abi.result_address, sprof_pointer_content(type, 0));
}

void sprof_read_variables(struct sprof_body *body, struct sprof_types *types,
                          struct sprof_unit *unit, Dwarf_Die *function)
{
    struct sprof_units *units = types->survey.units;
    struct reader reader = {.body = body,
                            .types = types,
                            .findings = units->findings,
                            .tables = sprof_location_tables_of(units, unit),
                            .origin = {units->code_start, unit->missing_base},
                            .is_pascal = unit->language == DW_LANG_Pascal83};
    Dwarf_Attribute attribute;
    struct sprof_cursor in;
    if (sprof_single_location(dwarf_attr(function, DW_AT_frame_base, &attribute), &in)) {
        struct place base = read_place(&reader, &in);
        reader.frame_base = in.failed ? reader.frame_base : base;
    }
    reader.awaits_first_argument = reader.is_pascal && returns_in_register(types, function);
    read_scope(&reader, function, 0);
    add_result(&reader, function);
}
