#include "field/field.h"

#include <stdatomic.h>

#include "field/flow.h"
#include "field/saved.h"
#include "field/variables.h"
#include "resolve/guard.h"
#include "resolve/workers.h"

struct access {
    uint64_t address;
    struct sprof_touch touch;
};

struct function {
    SPROF_VEC(struct access) accesses; /* by address */
    bool is_whole;                     /* as against the expected accesses alone */
};

struct expected {
    uint64_t offset;
    uint64_t address;
};

struct module {
    struct sprof_binary *binary;
    struct sprof_units *units;               /* NULL until the first question */
    struct sprof_disassembler *disassembler; /* its own, since threads cannot share one */
    struct sprof_module_data data;
    struct sprof_map functions;          /* by DIE */
    SPROF_VEC(struct expected) expected; /* by offset, once they are prepared */
};

struct question {
    struct module *module;
    struct sprof_field_names *names; /* NULL to analyse without an answer */
    uint64_t address;
    uint64_t offset_to_address;
    struct sprof_field answer;
    /* Here, so that they are freed even when libdw runs out of memory. */
    struct sprof_ranges ranges;
    struct sprof_body body;
    struct sprof_touch *found;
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
        sprof_vec_free(&module->expected);
        sprof_disassembler_free(module->disassembler);
        sprof_types_clear(&module->data.types);
        sprof_statics_clear(&module->data.statics);
    }
    sprof_map_clear(&fields->modules);
    sprof_map_clear(&fields->packed);
    sprof_field_names_clear(&fields->names);
    sprof_disassembler_free(fields->disassembler);
    fields->disassembler = NULL;
}

static bool is_expected(const struct question *question, uint64_t address)
{
    const struct module *module = question->module;
    uint64_t offset = address - question->offset_to_address;
    size_t count = sprof_vec_count_up_to(&module->expected, offset, offset);
    return count > 0 && module->expected.items[count - 1].offset == offset;
}

static bool analyse(struct question *question, struct sprof_unit *unit, Dwarf_Die *die,
                    struct function *function)
{
    struct sprof_units *units = question->module->units;
    struct sprof_module_data *data = &question->module->data;
    struct sprof_body *body = &question->body;
    function->is_whole = !is_expected(question, question->address);
    function->accesses.count = 0;
    sprof_add_die_ranges(&question->ranges, die, (struct sprof_range){0},
                         (struct sprof_code_origin){units->code_start, unit->missing_base},
                         units->findings);
    if (!sprof_body_decode(body, question->module->binary, question->offset_to_address,
                           &question->ranges, question->module->disassembler))
        return false;
    if (body->steps.count == 0)
        return true;
    for (size_t i = 0; i < body->steps.count; i++) {
        struct sprof_body_step *step = &body->steps.items[i];
        step->is_asked =
            function->is_whole || (step->effect.size > 0 && is_expected(question, step->address));
    }
    sprof_body_find_what_matters(body);
    data->types.survey.at_hand = unit->die.cu;
    sprof_read_variables(body, &data->types, unit, die);
    sprof_body_find_orphans(body);
    question->found = calloc(body->steps.count, sizeof(*question->found));
    if (!question->found || !sprof_follow_types(data, body, question->found))
        return false;
    for (size_t i = 0; i < body->steps.count; i++) {
        struct access access = {body->steps.items[i].address, question->found[i]};
        /* As in assembly, or with line tables alone. */
        if (!body->has_variables && access.touch.status == SPROF_FIELD_NO_VARIABLE)
            access.touch.status = SPROF_FIELD_NO_DEBUG_INFO;
        if (body->steps.items[i].is_asked && access.touch.status != SPROF_FIELD_NO_ACCESS &&
            !sprof_vec_push(&function->accesses, access))
            return false;
    }
    return true;
}

static struct sprof_field name(const struct question *question, const struct sprof_touch *touch)
{
    struct sprof_field field = {.status = touch->status};
    if (touch->status == SPROF_FIELD_NAMED)
        field = sprof_name_spot(&question->module->data.types, question->names, touch->spot,
                                touch->size);
    if (field.layout && (!field.layout->is_record || field.layout->name[0] == '('))
        field.variable = sprof_field_string(question->names, touch->variable);
    field.is_on_stack = touch->is_on_stack;
    return field;
}

static void answer(void *context)
{
    struct question *question = context;
    struct sprof_unit *unit = sprof_unit_at(question->module->units, question->address);
    if (!unit)
        return;
    const struct sprof_scope_list *code = &sprof_unit_scopes(question->module->units, unit)->code;
    struct sprof_dwarf_scope *scope = sprof_scope_at(code, question->address);
    while (scope && scope->outer != SPROF_NO_ID)
        scope = sprof_scope_outer(code, scope);
    if (!scope)
        return;
    bool added;
    struct function *function = sprof_map_put(
        &question->module->functions, (const void *)&scope->die.addr, sizeof(void *), &added);
    if (!sprof_allocated(question->module->units->findings, function))
        return;
    bool is_known = !added && (function->is_whole || is_expected(question, question->address));
    if (!is_known && !sprof_allocated(question->module->units->findings,
                                      analyse(question, unit, &scope->die, function)))
        return;
    size_t count = sprof_vec_count_up_to(&function->accesses, address, question->address);
    if (question->names && count > 0 &&
        function->accesses.items[count - 1].address == question->address)
        question->answer = name(question, &function->accesses.items[count - 1].touch);
}

static bool open_module(struct module *module)
{
    if (module->units)
        return true;
    module->units = module->data.types.survey.units = sprof_binary_units(module->binary);
    module->functions = SPROF_MAP_OF(struct function);
    module->disassembler = sprof_disassembler_new();
    return module->disassembler &&
           sprof_statics_read(&module->data.statics, sprof_binary_file(module->binary),
                              module->units->debug);
}

/* Touches nothing outside its module but the names. False when memory runs out. */
static bool ask(struct question *question, uint64_t offset, uint64_t address)
{
    question->address = address;
    question->offset_to_address = address - offset;
    bool ok = open_module(question->module) &&
              sprof_run_guarded(question->module->units->findings, answer, question);
    sprof_ranges_free(&question->ranges);
    sprof_body_clear(&question->body);
    free(question->found);
    return ok;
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

/* The module whose DWARF has the answer. NULL when `plain` is all that there is to say. */
static struct module *module_to_ask(struct sprof_fields *fields, uint32_t id, uint64_t offset,
                                    struct sprof_machine_code *code, struct sprof_field *plain)
{
    const struct sprof_field *saved = sprof_saved_field(fields, id, offset);
    *plain = saved ? *saved : (struct sprof_field){.status = SPROF_FIELD_NO_DEBUG_INFO};
    struct sprof_binary *binary = sprof_resolver_binary(fields->resolver, id);
    if (saved || fields->names.failed || fields->reads_no_code || !binary ||
        !sprof_binary_code(binary, offset, code) || code->machine != sprof_host_machine)
        return NULL;
    *plain = without_types(*code);
    if (plain->status == SPROF_FIELD_NO_ACCESS || !sprof_binary_units(binary))
        return NULL;
    struct module *module = sprof_map_put(&fields->modules, &id, sizeof(id), NULL);
    fields->names.failed |= !module;
    if (module)
        module->binary = binary;
    return module;
}

struct sprof_field sprof_field_at(struct sprof_fields *fields, uint32_t module, uint64_t offset)
{
    struct question question = {.names = &fields->names};
    struct sprof_machine_code code;
    question.module = module_to_ask(fields, module, offset, &code, &question.answer);
    if (question.module && !ask(&question, offset, code.elf_addr))
        fields->names.failed = true;
    return question.answer;
}

void sprof_expect_field(struct sprof_fields *fields, uint32_t module, uint64_t offset)
{
    struct sprof_machine_code code;
    struct module *asked = module_to_ask(fields, module, offset, &code, &(struct sprof_field){0});
    if (asked && !sprof_vec_push(&asked->expected, ((struct expected){offset, code.elf_addr})))
        fields->names.failed = true;
}

static int by_offset(const void *left, const void *right)
{
    const struct expected *a = left;
    const struct expected *b = right;
    return SPROF_COMPARE(a->offset, b->offset);
}

struct preparation {
    struct sprof_map *modules;
    atomic_size_t next_module;
    atomic_bool has_failed;
};

static void *prepare_some_modules(void *context)
{
    struct preparation *work = context;
    for (size_t i; (i = work->next_module++) < sprof_map_count(work->modules);) {
        struct module *module = sprof_map_at(work->modules, i);
        sprof_vec_sort(&module->expected, by_offset);
        for (size_t at = 0; !work->has_failed && at < module->expected.count; at++) {
            struct expected next = module->expected.items[at];
            if (!ask(&(struct question){.module = module}, next.offset, next.address))
                work->has_failed = true;
        }
    }
    return NULL;
}

void sprof_prepare_fields(struct sprof_fields *fields)
{
    struct preparation work = {.modules = &fields->modules};
    sprof_run_workers(sprof_map_count(&fields->modules), prepare_some_modules, &work);
    fields->names.failed |= work.has_failed;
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
