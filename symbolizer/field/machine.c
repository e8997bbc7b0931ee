#include "field/machine.h"

enum {
    WORD = 8
};

static const struct sprof_body_step *step_of(const struct sprof_type_machine *machine)
{
    return &machine->body->steps.items[machine->at];
}

static struct sprof_content anything(void)
{
    return sprof_unknown_content(SPROF_FIELD_NO_VARIABLE);
}

/* Unique to the step and to one of the values that it uses. */
static uint32_t new_origin(const struct sprof_type_machine *machine, unsigned which)
{
    return SPROF_CFA_ORIGIN + 1 + machine->at * SPROF_GENERAL_REGISTERS + which;
}

static struct sprof_content frame_from(uint32_t origin, uint64_t offset)
{
    struct sprof_content frame = sprof_exact_content(SPROF_CONTENT_FRAME, offset);
    frame.origin = origin;
    return frame;
}

void sprof_know_nothing(struct sprof_knowledge *known, bool is_entry)
{
    for (size_t i = 0; i < SPROF_GENERAL_REGISTERS; i++)
        known->registers[i] = anything();
    known->registers[sprof_host_abi.stack_pointer] =
        frame_from(is_entry ? SPROF_CFA_ORIGIN : 0, -sprof_host_abi.entry_depth);
    known->spill_count = 0;
}

static const struct sprof_spill *find_spill(const struct sprof_knowledge *known, uint32_t origin,
                                            uint64_t offset)
{
    for (size_t i = 0; i < known->spill_count; i++)
        if (known->spills[i].offset == offset && known->spills[i].origin == origin)
            return &known->spills[i];
    return NULL;
}

static bool meet(struct sprof_module_data *data, struct sprof_content *known,
                 const struct sprof_content *other)
{
    if (sprof_is_same_content(known, other))
        return false;
    struct sprof_content before = *known;
    *known = sprof_meet_contents(data, before, *other);
    return !sprof_is_same_content(&before, known);
}

bool sprof_meet_knowledge(struct sprof_module_data *data, struct sprof_knowledge *known,
                          const struct sprof_knowledge *other)
{
    bool changed = false;
    for (size_t i = 0; i < SPROF_GENERAL_REGISTERS; i++)
        changed |= meet(data, &known->registers[i], &other->registers[i]);
    for (size_t i = known->spill_count; i-- > 0;) {
        struct sprof_spill *spill = &known->spills[i];
        const struct sprof_spill *match = find_spill(other, spill->origin, spill->offset);
        changed |= !match || meet(data, &spill->content, &match->content);
        if (!match)
            *spill = known->spills[--known->spill_count];
    }
    return changed;
}

/* What is learnt of a value is true of its copies. */
static void tell_copies(struct sprof_type_machine *machine, struct sprof_content before,
                        struct sprof_content after)
{
    if (before.kind != SPROF_CONTENT_NUMBER || before.stride != 1 || !before.origin ||
        after.kind != SPROF_CONTENT_POINTER)
        return;
    for (size_t i = 0; i < SPROF_GENERAL_REGISTERS; i++) {
        struct sprof_content *copy = &machine->known.registers[i];
        if (copy->kind != before.kind || copy->origin != before.origin || copy->stride != 1)
            continue;
        uint64_t distance = copy->offset - before.offset;
        if (distance == 0 || after.type->kind == SPROF_TYPE_RECORD) {
            *copy = after;
            copy->offset += distance;
        }
    }
}

void sprof_heed_declarations(struct sprof_type_machine *machine)
{
    const struct sprof_body_step *step = step_of(machine);
    for (size_t i = 0; i < SPROF_GENERAL_REGISTERS; i++) {
        if (!step->declared[i])
            continue;
        struct sprof_content *held = &machine->known.registers[i];
        struct sprof_refinement *last = &machine->refined[i];
        if (last->declared == step->declared[i] && sprof_is_same_content(held, &last->result))
            continue;
        struct sprof_content before = *held;
        struct sprof_content declared = machine->body->declarations.items[step->declared[i] - 1];
        *held = sprof_refine_content(machine->data, before, declared);
        *last = (struct sprof_refinement){step->declared[i], *held};
        tell_copies(machine, before, *held);
    }
}

/* A number gets a name when it is first used, so that 2x + x is known to be a multiple of 3. */
static struct sprof_content operand(struct sprof_type_machine *machine, uint8_t which)
{
    if (which == SPROF_NO_OPERAND || which == SPROF_IMAGE_OPERAND)
        return sprof_exact_content(
            which == SPROF_NO_OPERAND ? SPROF_CONTENT_NUMBER : SPROF_CONTENT_ADDRESS, 0);
    if (which == SPROF_THREAD_OPERAND)
        return sprof_exact_content(SPROF_CONTENT_ADDRESS, machine->data->statics.thread_pointer);
    if (which >= SPROF_GENERAL_REGISTERS)
        return anything();
    struct sprof_content *held = &machine->known.registers[which];
    if (held->kind == SPROF_CONTENT_NUMBER && held->stride && !held->origin)
        held->origin = new_origin(machine, which);
    return *held;
}

static struct sprof_content sum_of(struct sprof_type_machine *machine, struct sprof_sum sum)
{
    const struct sprof_content terms[] = {
        operand(machine, sum.base), operand(machine, sum.index),
        sprof_exact_content(SPROF_CONTENT_NUMBER, sum.displacement)};
    struct sprof_content total = terms[0];
    if (sum.index != SPROF_NO_OPERAND)
        total = sprof_add_contents(total, terms[1], sum.scale);
    total.offset += sum.displacement;
    for (size_t i = 0; i < SPROF_COUNT_OF(terms); i++)
        if (sprof_is_before_its_global(machine->data, total, terms[i]))
            return sprof_unknown_content(SPROF_FIELD_INDEXED);
    return total;
}

static struct sprof_content address_of(struct sprof_type_machine *machine)
{
    const struct sprof_data_effect *effect = &step_of(machine)->effect;
    struct sprof_content address = sum_of(machine, effect->sum);
    if (!effect->is_thread_relative)
        return address;
    /* An offset from the thread pointer that is not known may lead anywhere. */
    return address.stride == 1 && address.offset == 0
               ? sprof_unknown_content(SPROF_FIELD_UNDECLARED)
               : sprof_add_contents(operand(machine, SPROF_THREAD_OPERAND), address, 1);
}

/* How far into the local the address is; UINT64_MAX when that cannot be told. */
static uint64_t offset_in(const struct sprof_type_machine *machine, const struct sprof_local *local,
                          struct sprof_content address)
{
    if (machine->at < local->first_step || machine->at >= local->end_step)
        return UINT64_MAX;
    struct sprof_content base = local->base == SPROF_NO_OPERAND
                                    ? frame_from(SPROF_CFA_ORIGIN, 0)
                                    : machine->known.registers[local->base];
    return base.kind == SPROF_CONTENT_FRAME && base.origin == address.origin && !base.stride
               ? address.offset - base.offset - local->displacement
               : UINT64_MAX;
}

/* The variable whose address is kept at a place on the stack; or NULL. */
static struct sprof_type *referred_from(const struct sprof_type_machine *machine,
                                        struct sprof_content address)
{
    if (address.kind != SPROF_CONTENT_FRAME || !address.origin || address.stride)
        return NULL;
    for (size_t i = 0; machine->body->has_indirect_locals && i < machine->body->locals.count; i++) {
        const struct sprof_local *local = &machine->body->locals.items[i];
        if (local->is_indirect && offset_in(machine, local, address) == 0)
            return local->type;
    }
    return NULL;
}

/* A pointer into the variable at a place on the stack. */
static struct sprof_content local_at(const struct sprof_type_machine *machine,
                                     struct sprof_content address, uint64_t size)
{
    struct sprof_content found = sprof_unknown_content(SPROF_FIELD_STACK);
    for (size_t i = 0; address.origin && i < machine->body->locals.count; i++) {
        const struct sprof_local *local = &machine->body->locals.items[i];
        uint64_t offset = offset_in(machine, local, address);
        if (offset >= local->size || size > local->size - offset || local->is_indirect)
            continue;
        struct sprof_content pointer =
            sprof_pointer_content(local->type, local->piece_offset + offset);
        found =
            found.status == SPROF_FIELD_STACK ? pointer : sprof_join_declarations(found, pointer);
    }
    if (found.kind != SPROF_CONTENT_POINTER)
        return sprof_unknown_content(SPROF_FIELD_STACK);
    found.stride = address.stride;
    return !address.stride || sprof_is_indexable(sprof_spot_of(found))
               ? found
               : sprof_unknown_content(SPROF_FIELD_STACK);
}

static enum sprof_field_status locate(struct sprof_type_machine *machine,
                                      struct sprof_content address, uint64_t size,
                                      struct sprof_spot *spot, const char **variable)
{
    struct sprof_content pointer = sprof_typed_content(machine->data, address, variable);
    if (address.kind == SPROF_CONTENT_FRAME)
        pointer = local_at(machine, address, size);
    *spot = sprof_spot_of(pointer);
    return pointer.kind == SPROF_CONTENT_POINTER ? sprof_settle(spot, size) : pointer.status;
}

struct sprof_touch sprof_find_touch(struct sprof_type_machine *machine)
{
    const struct sprof_data_effect *effect = &step_of(machine)->effect;
    if (effect->size == 0)
        return (struct sprof_touch){.status = SPROF_FIELD_NO_ACCESS};
    struct sprof_content address = address_of(machine);
    struct sprof_touch touch = {.status = SPROF_FIELD_UNBOUNDED,
                                .is_on_stack = address.kind == SPROF_CONTENT_FRAME,
                                .size = effect->size};
    if (effect->stepped == sprof_host_abi.stack_pointer && touch.is_on_stack)
        touch.status = SPROF_FIELD_STACK;
    else if (!effect->is_unbounded)
        touch.status = locate(machine, address, effect->size, &touch.spot, &touch.variable);
    if (touch.status == SPROF_FIELD_NAMED && address.cast_from && touch.spot.type == address.type)
        sprof_enter_part(&touch.spot, address.cast_from - 1, effect->size);
    return touch;
}

static struct sprof_content thread_offset(const struct sprof_type_machine *machine,
                                          uint64_t address)
{
    return sprof_exact_content(SPROF_CONTENT_NUMBER,
                               address - machine->data->statics.thread_pointer);
}

static const struct sprof_got_entry *got_entry(const struct sprof_type_machine *machine,
                                               struct sprof_content address)
{
    return address.kind == SPROF_CONTENT_ADDRESS && !address.stride
               ? sprof_got_entry_at(&machine->data->statics, address.offset)
               : NULL;
}

static struct sprof_content load(struct sprof_type_machine *machine, struct sprof_content address)
{
    const struct sprof_got_entry *entry = got_entry(machine, address);
    if (entry && entry->kind == SPROF_GOT_ADDRESS)
        return sprof_exact_content(SPROF_CONTENT_ADDRESS, entry->target);
    if (entry && entry->kind == SPROF_GOT_THREAD_OFFSET)
        return thread_offset(machine, entry->target);
    struct sprof_content thread = operand(machine, SPROF_THREAD_OPERAND);
    if (sprof_host_abi.has_tls_below && sprof_is_same_content(&address, &thread))
        return thread;
    struct sprof_spot spot;
    const char *variable;
    enum sprof_field_status status = locate(machine, address, WORD, &spot, &variable);
    struct sprof_content value = sprof_pointer_content(
        status == SPROF_FIELD_NAMED ? sprof_pointee_at(&machine->data->types, spot)
                                    : referred_from(machine, address),
        0);
    const struct sprof_spill *spill =
        address.kind == SPROF_CONTENT_FRAME && !address.stride
            ? find_spill(&machine->known, address.origin, address.offset)
            : NULL;
    if (!spill)
        return value;
    return value.kind == SPROF_CONTENT_POINTER
               ? sprof_refine_content(machine->data, spill->content, value)
               : spill->content;
}

static void forget_spills(struct sprof_knowledge *known, struct sprof_content address,
                          uint64_t size)
{
    for (size_t i = known->spill_count; address.kind == SPROF_CONTENT_FRAME && i-- > 0;) {
        struct sprof_spill *spill = &known->spills[i];
        if (spill->origin == address.origin &&
            spill->offset - address.offset + WORD - 1 < size + WORD - 1)
            *spill = known->spills[--known->spill_count];
    }
}

static void store(struct sprof_type_machine *machine, const struct sprof_data_effect *effect)
{
    struct sprof_knowledge *known = &machine->known;
    struct sprof_content address = address_of(machine);
    forget_spills(known, address, effect->size);
    if (address.kind != SPROF_CONTENT_FRAME || address.stride || !address.origin)
        return;
    for (size_t i = 0; i < SPROF_COUNT_OF(effect->data); i++) {
        if (effect->data[i] >= SPROF_GENERAL_REGISTERS || known->spill_count == SPROF_MAX_SPILLS)
            continue;
        struct sprof_content value = known->registers[effect->data[i]];
        if (value.kind != SPROF_CONTENT_NUMBER || abs(value.stride) > 1)
            known->spills[known->spill_count++] =
                (struct sprof_spill){address.offset + i * WORD, address.origin, value};
    }
}

static struct sprof_content product(struct sprof_type_machine *machine,
                                    const struct sprof_data_effect *effect)
{
    struct sprof_content a = operand(machine, effect->sum.index);
    struct sprof_content b = operand(machine, effect->factor);
    struct sprof_content base = operand(machine, effect->sum.base);
    uint64_t sign = (uint64_t)effect->sum.scale;
    if (b.kind == SPROF_CONTENT_NUMBER && !b.stride)
        return sprof_add_contents(base, a, (int64_t)(b.offset * sign));
    if (a.kind == SPROF_CONTENT_NUMBER && !a.stride)
        return sprof_add_contents(base, b, (int64_t)(a.offset * sign));
    return sprof_add_contents(base, anything(), 1);
}

static struct sprof_content compute(struct sprof_type_machine *machine,
                                    const struct sprof_data_effect *effect)
{
    struct sprof_content base = operand(machine, effect->sum.base);
    switch (effect->operation) {
    case SPROF_OPERATION_SUM:
        return sum_of(machine, effect->sum);
    case SPROF_OPERATION_PRODUCT:
        return product(machine, effect);
    case SPROF_OPERATION_SELECT:
        return sprof_meet_contents(machine->data, base, operand(machine, effect->sum.index));
    case SPROF_OPERATION_ALIGN:
        if (base.kind == SPROF_CONTENT_FRAME)
            return frame_from(new_origin(machine, 0), 0);
        return sprof_add_contents(operand(machine, SPROF_NO_OPERAND), anything(),
                                  effect->sum.scale);
    case SPROF_OPERATION_ADD_LOADED:
        return sprof_add_contents(operand(machine, effect->data[0]),
                                  load(machine, address_of(machine)), 1);
    default:
        return anything();
    }
}

static struct sprof_content narrowed(struct sprof_content content)
{
    if (content.kind != SPROF_CONTENT_NUMBER)
        return anything();
    if (!content.stride)
        content.offset = (uint64_t)(int32_t)content.offset;
    return content;
}

static void lose(struct sprof_type_machine *machine, uint32_t registers)
{
    for (; registers; registers &= registers - 1)
        machine->known.registers[__builtin_ctz(registers)] = anything();
}

static void call(struct sprof_type_machine *machine)
{
    struct sprof_content *registers = machine->known.registers;
    const struct sprof_got_entry *entry = got_entry(machine, registers[sprof_host_abi.result]);
    if (entry && entry->kind == SPROF_GOT_TLS_DESCRIPTOR) {
        registers[sprof_host_abi.result] = thread_offset(machine, entry->target);
        return;
    }
    entry = got_entry(machine, registers[sprof_host_abi.first_argument]);
    /* The callee may write where its arguments point. */
    for (uint32_t rest = sprof_host_abi.lost_in_calls; rest; rest &= rest - 1)
        forget_spills(&machine->known, registers[__builtin_ctz(rest)], WORD);
    lose(machine, sprof_host_abi.lost_in_calls);
    struct sprof_types *types = &machine->data->types;
    Dwarf_Die callee = step_of(machine)->callee;
    struct sprof_type *result = callee.addr ? sprof_type_of(types, &callee) : &types->opaque;
    if (entry && entry->kind == SPROF_GOT_TLS_INDEX)
        registers[sprof_host_abi.result] =
            sprof_exact_content(SPROF_CONTENT_ADDRESS, entry->target);
    else if (result->kind == SPROF_TYPE_POINTER)
        registers[sprof_host_abi.result] =
            sprof_pointer_content(sprof_type_target(types, result), 0);
}

/* An access to the first object, with the stride of whole ones, shows that there is an array. */
static void notice_array(struct sprof_type_machine *machine, const struct sprof_data_effect *effect)
{
    struct sprof_content address = address_of(machine);
    if (address.kind != SPROF_CONTENT_POINTER || address.walks || !address.stride ||
        address.type->kind != SPROF_TYPE_RECORD || address.type->is_open ||
        address.offset >= address.type->size || address.stride % (int64_t)address.type->size != 0)
        return;
    const uint8_t used[] = {effect->sum.base, effect->sum.index};
    for (size_t i = 0; i < SPROF_COUNT_OF(used); i++)
        if (used[i] < SPROF_GENERAL_REGISTERS &&
            machine->known.registers[used[i]].type == address.type)
            machine->known.registers[used[i]].walks = true;
}

void sprof_execute(struct sprof_type_machine *machine)
{
    const struct sprof_data_effect *effect = &step_of(machine)->effect;
    struct sprof_content *registers = machine->known.registers;
    struct sprof_content results[SPROF_COUNT_OF(effect->data)];
    uint32_t lost = effect->written & ~sprof_register_bit(effect->stepped);
    size_t count = 0;
    if (effect->size > 0)
        notice_array(machine, effect);
    if (effect->operation == SPROF_OPERATION_STORE) {
        store(machine, effect);
    } else if (effect->operation == SPROF_OPERATION_LOAD) {
        struct sprof_content address = address_of(machine);
        for (; count < SPROF_COUNT_OF(results); count++, address.offset += WORD)
            results[count] =
                effect->data[count] < SPROF_GENERAL_REGISTERS ? load(machine, address) : anything();
    } else if (effect->operation != SPROF_OPERATION_NONE) {
        struct sprof_content result = compute(machine, effect);
        results[count++] = effect->is_narrow ? narrowed(result) : result;
    }
    if (effect->stepped < SPROF_GENERAL_REGISTERS)
        registers[effect->stepped].offset += (uint64_t)effect->step;
    lose(machine, lost);
    for (size_t i = 0; i < count; i++)
        if (effect->data[i] < SPROF_GENERAL_REGISTERS)
            registers[effect->data[i]] = results[i];
    if (step_of(machine)->instruction.flow == SPROF_FLOW_CALL)
        call(machine);
    /* As after alloca. */
    struct sprof_content *top = &registers[sprof_host_abi.stack_pointer];
    if (top->kind != SPROF_CONTENT_FRAME || top->stride)
        *top = frame_from(0, 0);
}
