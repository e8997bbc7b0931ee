#include "field/field.h"

#include "field/flow.h"
#include "field/saved.h"
#include "field/variables.h"
#include "resolve/guard.h"

struct access {
    uint64_t address;
    struct sprof_field field;
};

struct function {
    SPROF_VEC(struct access) accesses; /* by address */
};

struct module {
    struct sprof_module_data data;
    struct sprof_map functions; /* by DIE */
};

struct question {
    struct sprof_fields *fields;
    struct module *module;
    struct sprof_binary *binary;
    struct sprof_units *units;
    uint64_t address;
    uint64_t offset_to_address;
    struct sprof_field answer;
    /* Here, so that they are freed even when libdw runs out of memory. */
    struct sprof_ranges ranges;
    struct sprof_body body;
    struct sprof_field *found;
};

struct sprof_fields sprof_fields_empty(const struct sprof_catalog *catalog,
                                       const struct sprof_resolver *resolver)
{
    struct sprof_disassembler *disassembler = sprof_disassembler_new();
    return (struct sprof_fields){.catalog = catalog,
                                 .resolver = resolver,
                                 .names.failed = !disassembler,
                                 .disassembler = disassembler,
                                 .modules = SPROF_MAP_OF(struct module),
                                 .packed = SPROF_MAP_OF(struct sprof_field)};
}

void sprof_fields_clear(struct sprof_fields *fields)
{
    for (size_t i = 0; i < sprof_map_count(&fields->modules); i++) {
        struct module *module = sprof_map_at(&fields->modules, i);
        for (size_t at = 0; at < sprof_map_count(&module->functions); at++) {
            struct function *function = sprof_map_at(&module->functions, at);
            sprof_vec_free(&function->accesses);
        }
        sprof_map_clear(&module->functions);
        sprof_types_clear(&module->data.types);
        sprof_statics_clear(&module->data.statics);
    }
    sprof_map_clear(&fields->modules);
    sprof_map_clear(&fields->packed);
    sprof_field_names_clear(&fields->names);
    sprof_disassembler_free(fields->disassembler);
    fields->disassembler = NULL;
}

static bool analyse(struct question *question, struct sprof_unit *unit, Dwarf_Die *die,
                    struct function *function)
{
    struct sprof_units *units = question->units;
    struct sprof_module_data *data = &question->module->data;
    struct sprof_body *body = &question->body;
    sprof_add_die_ranges(&question->ranges, die, (struct sprof_range){0},
                         (struct sprof_code_origin){units->code_start, unit->missing_base},
                         units->findings);
    if (!sprof_body_decode(body, question->binary, question->offset_to_address, &question->ranges,
                           question->fields->disassembler))
        return false;
    if (body->steps.count == 0)
        return true;
    data->types.survey.at_hand = unit->die.cu;
    sprof_read_variables(body, &data->types, unit, die);
    sprof_body_find_orphans(body);
    question->found = calloc(body->steps.count, sizeof(*question->found));
    if (!question->found ||
        !sprof_follow_types(data, body, &question->fields->names, question->found))
        return false;
    for (size_t i = 0; i < body->steps.count; i++) {
        struct access access = {body->steps.items[i].address, question->found[i]};
        /* As in assembly, or with line tables alone. */
        if (!body->has_variables && access.field.status == SPROF_FIELD_NO_VARIABLE)
            access.field.status = SPROF_FIELD_NO_DEBUG_INFO;
        if (access.field.status != SPROF_FIELD_NO_ACCESS &&
            !sprof_vec_push(&function->accesses, access))
            return false;
    }
    return true;
}

static void answer(void *context)
{
    struct question *question = context;
    struct sprof_unit *unit = sprof_unit_at(question->units, question->address);
    if (!unit)
        return;
    const struct sprof_scope_list *code = &sprof_unit_scopes(question->units, unit)->code;
    struct sprof_dwarf_scope *scope = sprof_scope_at(code, question->address);
    while (scope && scope->outer != SPROF_NO_ID)
        scope = sprof_scope_outer(code, scope);
    if (!scope)
        return;
    bool added;
    struct function *function = sprof_map_put(
        &question->module->functions, (const void *)&scope->die.addr, sizeof(void *), &added);
    if (!sprof_allocated(question->units->findings,
                         function && (!added || analyse(question, unit, &scope->die, function))))
        return;
    size_t count = sprof_vec_count_up_to(&function->accesses, address, question->address);
    if (count > 0 && function->accesses.items[count - 1].address == question->address)
        question->answer = function->accesses.items[count - 1].field;
}

static bool open_module(struct question *question, uint32_t id)
{
    bool added;
    question->module = sprof_map_put(&question->fields->modules, &id, sizeof(id), &added);
    if (!question->module || !added)
        return question->module;
    question->module->functions = SPROF_MAP_OF(struct function);
    question->module->data.types.survey.units = question->units;
    return sprof_statics_read(&question->module->data.statics, sprof_binary_file(question->binary),
                              question->units->debug);
}

/* All that the instruction alone can tell. */
static struct sprof_field without_types(struct sprof_machine_code code)
{
    struct sprof_data_effect effect = sprof_effect_of(code.bytes, code.elf_addr);
    if (effect.size == 0)
        return (struct sprof_field){.status = SPROF_FIELD_NO_ACCESS};
    return (struct sprof_field){.status = SPROF_FIELD_NO_DEBUG_INFO,
                                .is_on_stack = effect.sum.base == sprof_host_abi.stack_pointer};
}

struct sprof_field sprof_field_at(struct sprof_fields *fields, uint32_t module, uint64_t offset)
{
    const struct sprof_field *saved = sprof_saved_field(fields, module, offset);
    if (saved)
        return *saved;
    struct question question = {.fields = fields,
                                .binary = sprof_resolver_binary(fields->resolver, module)};
    struct sprof_machine_code code;
    if (fields->names.failed || fields->reads_no_code || !question.binary ||
        !sprof_binary_code(question.binary, offset, &code) || code.machine != sprof_host_machine)
        return (struct sprof_field){.status = SPROF_FIELD_NO_DEBUG_INFO};
    question.answer = without_types(code);
    question.units = sprof_binary_units(question.binary);
    if (question.answer.status == SPROF_FIELD_NO_ACCESS || !question.units)
        return question.answer;
    question.address = code.elf_addr;
    question.offset_to_address = code.elf_addr - offset;
    if (!open_module(&question, module) ||
        !sprof_run_guarded(question.units->findings, answer, &question))
        fields->names.failed = true;
    sprof_ranges_free(&question.ranges);
    sprof_body_clear(&question.body);
    free(question.found);
    return question.answer;
}

struct listing {
    struct sprof_field_names *names;
    struct sprof_type_layout *layout;
};

static void list_members(void *context)
{
    const struct listing *listing = context;
    sprof_list_members(listing->names, listing->layout);
}

void sprof_read_layout(struct sprof_fields *fields, struct sprof_type_layout *layout)
{
    if (layout->type && !sprof_run_guarded(layout->types->survey.units->findings, list_members,
                                           &(struct listing){&fields->names, layout}))
        fields->names.failed = true;
}
