#include "resolve/fixture.h"

#include <stdio.h>
#include <sys/stat.h>

#include "resolve/object.h"

struct marks marks_of(const char *program)
{
    struct marks marks = {0};
    char *rest = keep(strdup(run_ok(ARGV(program)).out));
    for (char *line; (line = strsep(&rest, "\n")) && *line; marks.count++) {
        ck_assert_uint_lt(marks.count, SPROF_COUNT_OF(marks.at));
        marks.at[marks.count].offset = strtoull(line, &line, 16);
        marks.at[marks.count].chain = line + 1;
    }
    ck_assert_uint_gt(marks.count, 0);
    return marks;
}

struct marks marks_in(const struct marks *marks, const char *function)
{
    struct marks chosen = {0};
    for (size_t i = 0; i < marks->count; i++) {
        if (strstr(marks->at[i].chain, function))
            chosen.at[chosen.count++] = marks->at[i];
    }
    ck_assert_uint_gt(chosen.count, 0);
    return chosen;
}

struct sprof_module module_of(const char *path)
{
    struct sprof_object object;
    struct stat status;
    ck_assert(sprof_object_open(&object, path));
    ck_assert_int_eq(stat(path, &status), 0);
    struct sprof_module module = {
        .kind = SPROF_MODULE_FILE, .path = path, .build_id = sprof_object_build_id(&object)};
    sprof_object_close(&object);
    if (!module.build_id.size) {
        module.file_size = status.st_size;
        module.modified_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
    }
    return module;
}

struct fixture fixture_for(struct sprof_module module, const struct sprof_resolver_options *options)
{
    struct sprof_catalog *catalog = keep(sprof_catalog_new());
    ck_assert_uint_eq(sprof_catalog_add_module(catalog, &module), 0);
    return (struct fixture){catalog, keep(sprof_resolver_new(catalog, options))};
}

void fixture_attach(struct fixture fixture, struct sprof_attachment attachment)
{
    ck_assert_uint_ne(sprof_catalog_add_attachment(fixture.catalog, &attachment), SPROF_NO_ID);
}

const struct sprof_place *place_at(struct fixture fixture, uint64_t offset, bool is_return)
{
    uint32_t location =
        sprof_catalog_add_location(fixture.catalog, (struct sprof_location){offset, 0, is_return});
    struct sprof_error error;
    ck_assert(sprof_resolver_update(fixture.resolver, &error));
    return sprof_resolver_place(fixture.resolver, location);
}

const struct sprof_function *function_at(struct fixture fixture, struct mark mark)
{
    const struct sprof_place *place = place_at(fixture, mark.offset, true);
    return place->frames[place->frame_count - 1].function;
}

const char *note_of(struct fixture fixture)
{
    const char *note = sprof_resolver_module_note(fixture.resolver, 0);
    return note ? note : "";
}

static const char *chain_of(const struct sprof_place *place)
{
    char *chain;
    size_t size;
    FILE *stream = open_memstream(&chain, &size);
    for (uint32_t i = 0; i < place->frame_count; i++) {
        for (const char *at = place->frames[i].function->short_name; *at; at++)
            fputc(*at == ' ' ? '_' : *at, stream);
        fprintf(stream, ":%u%s", place->frames[i].line, i + 1 < place->frame_count ? " " : "");
    }
    fclose(stream);
    return keep(chain);
}

void assert_marks_resolve(struct fixture fixture, const struct marks *marks)
{
    for (size_t i = 0; i < marks->count; i++)
        ck_assert_str_eq(chain_of(place_at(fixture, marks->at[i].offset, true)),
                         marks->at[i].chain);
}

void assert_marks_unnamed(struct fixture fixture, const struct marks *marks)
{
    for (size_t i = 0; i < marks->count; i++) {
        const struct sprof_place *place = place_at(fixture, marks->at[i].offset, true);
        ck_assert_uint_eq(place->frame_count, 1);
        ck_assert(!place->frames[0].function->is_named);
        ck_assert_ptr_null(place->frames[0].file);
        assert_contains(place->frames[0].function->name, "+0x");
    }
}

void write_whole_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "we");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}
