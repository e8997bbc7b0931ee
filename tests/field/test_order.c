/* An instruction's field must not depend on what else was asked: a report asks about its samples,
 * and pack and annotate about whole functions. The code is that of the loader and of libc. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "code/arch.h"
#include "field/field.h"
#include "harness/random.h"
#include "harness/suite.h"
#include "resolve/binary.h"
#include "resolve/object.h"

enum {
    MOST_CODE = 160 << 10, /* of each library; all of the loader */
    ROUNDS = 12,
    ASKED_IN_A_ROUND = 150
};

struct access {
    uint32_t module;
    uint64_t offset;
    struct sprof_field field;
};

static struct sprof_catalog *catalog;
static struct sprof_resolver *resolver;
static struct sprof_fields in_order;
static SPROF_VEC(struct access) accesses;

static struct sprof_range add_library(const char *name)
{
    struct link_map *loaded;
    ck_assert_int_eq(dlinfo(dlopen(name, RTLD_LAZY), RTLD_DI_LINKMAP, (void *)&loaded), 0);
    struct sprof_object file = {0};
    GElf_Shdr text;
    ck_assert(sprof_object_open(&file, loaded->l_name));
    ck_assert(gelf_getshdr(sprof_elf_section(file.elf, ".text"), &text));
    sprof_object_close(&file);
    uint32_t module = sprof_catalog_add_module(
        catalog, &(struct sprof_module){.kind = SPROF_MODULE_FILE, .path = loaded->l_name});
    sprof_catalog_add_location(catalog,
                               (struct sprof_location){.module = module, .offset = text.sh_offset});
    return (struct sprof_range){text.sh_offset, text.sh_offset + SPROF_MIN(text.sh_size, MOST_CODE),
                                module, 0};
}

static void ask_in_order(struct sprof_range text)
{
    struct sprof_binary *binary = sprof_resolver_binary(resolver, text.value);
    struct sprof_machine_code code;
    size_t named = 0;
    for (uint64_t at = text.start; at < text.end && sprof_binary_code(binary, at, &code);) {
        struct access access = {text.value, at, sprof_field_at(&in_order, text.value, at)};
        if (access.field.status != SPROF_FIELD_NO_ACCESS && !sprof_vec_push(&accesses, access))
            ck_abort();
        named += access.field.status == SPROF_FIELD_NAMED;
        at += sprof_disassemble(in_order.disassembler, code.bytes, at).size;
    }
    ck_assert_uint_gt(named, 1000);
}

static void set_up(void)
{
    catalog = sprof_catalog_new();
    const struct sprof_range texts[] = {add_library(LD_SO), add_library(LIBC_SO)};
    resolver = sprof_resolver_new(catalog, NULL);
    ck_assert(sprof_resolver_update(resolver, &(struct sprof_error){0}));
    in_order = sprof_fields_empty(catalog, resolver);
    for (size_t i = 0; i < SPROF_COUNT_OF(texts); i++)
        ask_in_order(texts[i]);
}

static void tear_down(void)
{
    sprof_vec_free(&accesses);
    sprof_fields_clear(&in_order);
    sprof_resolver_free(resolver);
    sprof_catalog_free(catalog);
}

static void describe(char *text, size_t size, struct sprof_field field)
{
    snprintf(text, size, "status %d, stack %d, %s, %s, %s, %" PRIu64, field.status,
             field.is_on_stack, field.layout ? field.layout->name : "",
             field.path ? field.path : "", field.variable ? field.variable : "", field.offset);
}

static void assert_same(struct sprof_fields *fields, const struct access *access)
{
    char now[512];
    char before[512];
    describe(now, sizeof(now), sprof_field_at(fields, access->module, access->offset));
    describe(before, sizeof(before), access->field);
    if (strcmp(now, before) != 0)
        ck_abort_msg("module %u at %#" PRIx64 ": \"%s\", but \"%s\" in order", access->module,
                     access->offset, now, before);
}

START_TEST(asking_backwards_gives_the_same_fields)
{
    set_up();
    struct sprof_fields fields = sprof_fields_empty(catalog, resolver);
    for (size_t i = accesses.count; i-- > 0;)
        assert_same(&fields, &accesses.items[i]);
    sprof_fields_clear(&fields);
    tear_down();
}

START_TEST(preparing_a_few_gives_the_same_fields)
{
    set_up();
    uint64_t state = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct sprof_fields fields = sprof_fields_empty(catalog, resolver);
        const struct access *asked[ASKED_IN_A_ROUND];
        for (size_t i = 0; i < ASKED_IN_A_ROUND; i++) {
            asked[i] = &accesses.items[next_random(&state) % accesses.count];
            sprof_expect_field(&fields, asked[i]->module, asked[i]->offset);
        }
        sprof_prepare_fields(&fields);
        for (size_t i = 0; i < ASKED_IN_A_ROUND; i++)
            assert_same(&fields, asked[i]);
        sprof_fields_clear(&fields);
    }
    tear_down();
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, asking_backwards_gives_the_same_fields);
    tcase_add_test(tests, preparing_a_few_gives_the_same_fields);
}
