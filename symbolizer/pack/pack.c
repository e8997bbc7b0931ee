#include "sprof/pack.h"
#include "sprof/jit.h"

#include <elf.h>
#include <string.h>

#include "analysis/profile.h"
#include "field/saved.h"
#include "load/rebased.h"
#include "load/titles.h"
#include "pack/held_samples.h"
#include "pack/stretch.h"
#include "resolve/packed.h"
#include "resolve/variables.h"
#include "sprof/output.h"
#include "sprof/reader.h"
#include "sprof/writer.h"
#include "support/buffer.h"

enum {
    MAX_NOTES = 8
};

struct packer {
    const struct sprof_input *input;
    struct sprof_catalog *catalog;
    struct sprof_run run;
    struct sprof_held_samples samples;
    struct sprof_links links;
    struct sprof_resolver *resolver;
    struct sprof_map extents;
    struct sprof_variables variables;
    struct sprof_source_lines lines;
    struct sprof_sources sources;
};

bool sprof_pack_check(const struct sprof_input *input, const struct sprof_pack_options *options,
                      struct sprof_error *error)
{
    if (input->paths.count != 1)
        return sprof_fail(error, "pack one recording at a time; a report can merge them");
    return options->path || sprof_fail(error, "-o is needed: name the file to write");
}

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct packer *packer = context;
    if (!sprof_links_add(&packer->links, packer->catalog, sample))
        return sprof_out_of_memory(error);
    return sprof_hold_sample(&packer->samples, sample, error);
}

static bool read_samples(struct packer *packer, struct sprof_error *error)
{
    const struct sprof_input *input = packer->input;
    struct sprof_read_options options = {.symfs = input->symfs};
    return sprof_read(input->paths.items[0], &options, packer->catalog, &packer->run,
                      (struct sprof_sink){packer, take_sample}, error);
}

static bool redact(struct packer *packer, struct sprof_error *error)
{
    struct sprof_catalog *recorded = packer->catalog;
    packer->catalog = sprof_rebased_catalog(recorded, true);
    sprof_catalog_free(recorded);
    return (packer->catalog &&
            (packer->input->arguments || sprof_drop_arguments(&packer->run, packer->catalog))) ||
           sprof_out_of_memory(error);
}

static bool resolve(struct packer *packer, struct sprof_error *error)
{
    struct sprof_resolver_options options = sprof_resolver_options_of(packer->input);
    packer->resolver = sprof_resolver_new(packer->catalog, &options);
    return packer->resolver ? sprof_resolver_update(packer->resolver, error)
                            : sprof_out_of_memory(error);
}

static bool attach_binary(struct packer *packer, const struct sprof_binary *binary,
                          const struct sprof_extent *extent)
{
    if (sprof_binary_is_packed(binary))
        return true;
    struct sprof_machine_code code = {.machine = EM_NONE};
    sprof_binary_code(binary, extent->offset, &code);
    struct sprof_buffer out = {0};
    sprof_buffer_varint(&out, code.machine);
    sprof_buffer_varint(&out, sprof_binary_has_lines(binary) ? SPROF_PACKED_HAS_LINES : 0);
    sprof_buffer_varint(&out, sprof_binary_modified_ns(binary));
    sprof_buffer_string(&out, sprof_resolver_module_note(packer->resolver, extent->module));
    struct sprof_attachment attachment = {.module = extent->module,
                                          .kind = SPROF_ATTACH_PACKED_BINARY,
                                          .bytes = out.bytes.items,
                                          .size = out.bytes.count};
    /* The catalog drops the repeats. */
    bool ok =
        !out.failed && sprof_catalog_add_attachment(packer->catalog, &attachment) != SPROF_NO_ID;
    sprof_buffer_free(&out);
    return ok;
}

static bool attach_everything(struct packer *packer)
{
    struct sprof_fields fields = sprof_fields_empty(packer->catalog, packer->resolver);
    bool ok = sprof_find_reach(packer->catalog, packer->resolver, &packer->links, &packer->extents);
    for (size_t i = 0; ok && i < sprof_map_count(&packer->extents); i++) {
        const struct sprof_extent *extent = sprof_map_key(sprof_map_at(&packer->extents, i));
        struct sprof_binary *binary = sprof_resolver_binary(packer->resolver, extent->module);
        ok = attach_binary(packer, binary, extent) &&
             sprof_attach_stretch(packer->catalog, binary, extent, &packer->lines) &&
             (!extent->is_function || sprof_save_fields(&fields, packer->catalog, extent->module,
                                                        extent->offset, extent->size));
    }
    sprof_fields_clear(&fields);
    sprof_sources_use_build(&packer->sources, packer->catalog, packer->resolver);
    return ok && sprof_source_lines_attach(&packer->lines, &packer->sources, packer->catalog);
}

static bool attach_variable(void *context, const struct sprof_sample *sample,
                            struct sprof_error *error)
{
    struct packer *packer = context;
    const struct sprof_variable *variable =
        sprof_find_variable(&packer->variables, sample->attributes, &sample->data);
    /* The catalog drops the repeats. */
    bool ok = !variable || sprof_attach_variable(packer->catalog, variable);
    return (ok && !packer->variables.failed) || sprof_out_of_memory(error);
}

static bool attach_variables(struct packer *packer, struct sprof_error *error)
{
    packer->variables =
        (struct sprof_variables){.catalog = packer->catalog, .resolver = packer->resolver};
    return sprof_catalog_count(packer->catalog, SPROF_ATTRIBUTE_SETS) == SPROF_NO_ATTRIBUTES + 1 ||
           sprof_release_samples(&packer->samples, (struct sprof_sink){packer, attach_variable},
                                 error);
}

static bool write_file(struct packer *packer, const char *path, struct sprof_error *error)
{
    struct sprof_writer *writer = sprof_writer_create(path, packer->catalog, &packer->run, error);
    /* A pack of an incomplete file gets no end either, which every reader takes as incomplete. */
    bool ok = writer && sprof_release_samples(&packer->samples, sprof_writer_sink(writer), error) &&
              (packer->run.is_partial ? sprof_writer_flush(writer, error)
                                      : sprof_writer_finish(writer, error));
    if (ok)
        sprof_writer_close(writer);
    else
        sprof_writer_discard(writer);
    return ok;
}

/* Now is the time to fetch what is missing, while this is the machine that may have it. */
static void hand_over_notes(const struct packer *packer)
{
    const struct sprof_input *input = packer->input;
    struct sprof_error line;
    size_t count = 0;
    for (uint32_t id = 0; id < sprof_catalog_count(packer->catalog, SPROF_MODULES); id++) {
        const char *note = sprof_resolver_module_note(packer->resolver, id);
        if (note && ++count <= MAX_NOTES)
            input->take_note(input->note_context, note);
    }
    if (count > MAX_NOTES) {
        sprof_error_set(&line, "%zu more modules lack names or lines", count - MAX_NOTES);
        input->take_note(input->note_context, line.message);
    }
    if (packer->sources.first_refused) {
        sprof_error_set(&line,
                        "sources of another version than was compiled are left out, such as %s; "
                        "--source-map says where that one is",
                        packer->sources.first_refused);
        input->take_note(input->note_context, line.message);
    }
    if (packer->sources.first_unread) {
        sprof_error_set(&line,
                        "sources that cannot be read are left out, such as %s; "
                        "--source-map says where they are",
                        packer->sources.first_unread);
        input->take_note(input->note_context, line.message);
    }
}

static void clear(struct packer *packer)
{
    sprof_sources_clear(&packer->sources);
    sprof_source_lines_clear(&packer->lines);
    sprof_map_clear(&packer->extents);
    sprof_variables_clear(&packer->variables);
    sprof_resolver_free(packer->resolver);
    sprof_links_clear(&packer->links);
    sprof_held_samples_clear(&packer->samples);
    sprof_run_clear(&packer->run);
    sprof_catalog_free(packer->catalog);
}

bool sprof_pack(const struct sprof_input *input, const struct sprof_pack_options *options,
                struct sprof_error *error)
{
    if (!sprof_pack_check(input, options, error))
        return false;
    const char *source = input->paths.items[0];
    if (sprof_output_fate_of(options->path, strcmp(source, "-") == 0 ? "/dev/stdin" : source) ==
        SPROF_FATE_LOST)
        return sprof_fail(error,
                          "%s would be lost when %s takes its place: name another file with -o",
                          source, options->path);
    struct packer packer = {
        .input = input, .catalog = sprof_catalog_new(), .sources = sprof_sources_empty(input)};
    if (!packer.catalog)
        return sprof_out_of_memory(error);
    bool ok =
        read_samples(&packer, error) &&
        (sprof_jit_add_late_names(packer.catalog, &packer.run) || sprof_out_of_memory(error)) &&
        redact(&packer, error) && resolve(&packer, error) &&
        (attach_everything(&packer) || sprof_out_of_memory(error)) &&
        attach_variables(&packer, error) && write_file(&packer, options->path, error);
    if (ok && input->take_note)
        hand_over_notes(&packer);
    clear(&packer);
    return ok;
}
