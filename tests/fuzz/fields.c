/* A binary, as the search for fields reads it: its types, location lists and code. */
#include "field/field.h"
#include "fuzz/target.h"
#include "harness/files.h"
#include "harness/program.h"

/* Where the seeds have their code. */
enum {
    FIRST_OFFSET = 0x280,
    END_OFFSET = 0x680
};

static const char source[] =
    "struct head { long count; };\n"
    "struct node {\n"
    "    struct head head; struct node *next; unsigned a : 3, b : 7;\n"
    "    union { long whole; struct node *other; }; struct { int x, y; } spots[4]; long rest[];\n"
    "};\n"
    "extern struct node outside;\n"
    "static struct head heads[9];\n"
    "__thread struct head own;\n"
    "void elsewhere(void *);\n"
    "static inline void bump(struct head *head) { head->count++; }\n"
    "long walk(struct node *node, long i)\n"
    "{\n"
    "    struct head local = {i};\n"
    "    for (; node; node = node->next) {\n"
    "        bump(node->b ? &node->other->head : &heads[i]);\n"
    "        own.count += node->spots[i].y + node->rest[i] + outside.whole;\n"
    "        elsewhere(&local);\n"
    "    }\n"
    "    return local.count + heads[i].count;\n"
    "}\n";

static bool name_all(struct sprof_fields *fields, uint32_t module)
{
    bool has_names = false;
    for (uint64_t offset = FIRST_OFFSET; offset < END_OFFSET; offset++) {
        struct sprof_field field = sprof_field_at(fields, module, offset);
        promise((field.status == SPROF_FIELD_NAMED) == (field.layout != NULL));
        if (!field.layout)
            continue;
        sprof_read_layout(fields, field.layout);
        promise(field.layout->name[0]);
        has_names = true;
    }
    return has_names;
}

static bool run(const uint8_t *data, size_t size)
{
    write_input_file(data, size);
    struct sprof_catalog *catalog = sprof_catalog_new();
    uint32_t module = sprof_catalog_add_module(
        catalog, &(struct sprof_module){.kind = SPROF_MODULE_FILE, .path = INPUT_FILE});
    sprof_catalog_add_location(catalog,
                               (struct sprof_location){.module = module, .offset = FIRST_OFFSET});
    struct sprof_resolver *resolver = sprof_resolver_new(catalog, NULL);
    struct sprof_fields fields = sprof_fields_empty(catalog, resolver);
    struct sprof_error error;
    bool has_names = sprof_resolver_update(resolver, &error) && name_all(&fields, module);
    sprof_fields_clear(&fields);
    sprof_resolver_free(resolver);
    sprof_catalog_free(catalog);
    return has_names;
}

static void make_seeds(void)
{
    static const char *const flags[] = {"-gdwarf-5", "-gdwarf-4", "-O0"};
    put_text_file("walk.c", source);
    for (size_t i = 0; i < SPROF_COUNT_OF(flags); i++) {
        run_ok(ARGV("gcc", "-O2", "-g", "-fPIC", "-shared", "-nostdlib", flags[i],
                    "-Wl,-z,noseparate-code,-z,norelro", "walk.c", "-o", "walk.so"));
        size_t size;
        const char *bytes = file_contents("walk.so", &size);
        add_seed(bytes, size);
    }
}

const struct fuzz_target fuzz_fields = {"fields", make_seeds, run, 600};
