#include "sprof/symbolize.h"

#include <errno.h>

#include "resolve/binary_state.h"
#include "symbolize/wording.h"

enum {
    WRITE_SIZE = 64 * 1024
};

struct question {
    uint64_t address;
    size_t position;
};

struct answer {
    size_t first_frame;
    uint32_t frame_count;
};

struct sprof_symbolizer {
    struct sprof_module module;
    struct sprof_binary *binary;
    struct sprof_wording wording;
    /* Of the current batch. */
    SPROF_VEC(struct question) questions;
    SPROF_VEC(struct answer) answers;
    SPROF_VEC(struct sprof_raw_frame) frames;
};

static bool check_file(struct sprof_symbolizer *symbolizer, const char *path, const char *symfs,
                       struct sprof_error *error)
{
    const struct sprof_binary *binary = symbolizer->binary;
    GElf_Ehdr header;
    if (!gelf_getehdr(binary->file.elf, &header)) {
        errno = binary->file.elf ? ENOEXEC : binary->condition.open_errno;
        if (errno == ENOEXEC || errno == EINVAL)
            return sprof_fail(error, "%s is not an ELF file: name a program or library", path);
        return sprof_fail(error, "cannot read %s%s%s: %m", path, symfs ? " below " : "",
                          symfs ? symfs : "");
    }
    if (header.e_type == ET_REL)
        return sprof_fail(error,
                          "%s is not linked, so it has no addresses yet: "
                          "name the program or library made from it",
                          path);
    symbolizer->wording.address_digits = header.e_ident[EI_CLASS] == ELFCLASS32 ? 8 : 16;
    return true;
}

static bool open_binary(struct sprof_symbolizer *symbolizer, const char *path,
                        const struct sprof_symbolize_options *options, struct sprof_error *error)
{
    /* Debug files are filed under the folder that the binary really is in. */
    char *real_path = options->symfs ? NULL : realpath(path, NULL);
    symbolizer->module = (struct sprof_module){.kind = SPROF_MODULE_FILE,
                                               .path = real_path ? real_path : strdup(path)};
    struct sprof_resolver_options search = {.symfs = options->symfs,
                                            .debug_dirs = options->debug_dirs.items,
                                            .debug_dir_count = options->debug_dirs.count};
    if (symbolizer->module.path)
        symbolizer->binary = sprof_binary_open(&symbolizer->module, &search);
    return symbolizer->binary ? check_file(symbolizer, path, options->symfs, error)
                              : sprof_out_of_memory(error);
}

struct sprof_symbolizer *sprof_symbolizer_open(const char *path,
                                               const struct sprof_symbolize_options *options,
                                               struct sprof_error *error)
{
    struct sprof_symbolizer *symbolizer = calloc(1, sizeof(*symbolizer));
    if (!symbolizer) {
        sprof_out_of_memory(error);
        return NULL;
    }
    symbolizer->wording.demangle = options->demangle;
    if (open_binary(symbolizer, path, options, error))
        return symbolizer;
    sprof_symbolizer_close(symbolizer);
    return NULL;
}

void sprof_symbolizer_close(struct sprof_symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    sprof_vec_free(&symbolizer->questions);
    sprof_vec_free(&symbolizer->answers);
    sprof_vec_free(&symbolizer->frames);
    sprof_wording_clear(&symbolizer->wording);
    sprof_binary_close(symbolizer->binary);
    free((char *)symbolizer->module.path);
    free(symbolizer);
}

static int by_address(const void *left, const void *right)
{
    const struct question *a = left;
    const struct question *b = right;
    return SPROF_COMPARE(a->address, b->address);
}

/* In order of address, a unit's tables are used while they are still in the CPU's cache. */
static bool find_answers(struct sprof_symbolizer *symbolizer, const uint64_t *addresses,
                         size_t count)
{
    if (!sprof_vec_resize(&symbolizer->questions, count) ||
        !sprof_vec_resize(&symbolizer->answers, count))
        return false;
    for (size_t i = 0; i < count; i++)
        symbolizer->questions.items[i] = (struct question){addresses[i], i};
    sprof_vec_sort(&symbolizer->questions, by_address);
    symbolizer->frames.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct question *question = &symbolizer->questions.items[i];
        size_t first = symbolizer->frames.count;
        if (!sprof_vec_reserve(&symbolizer->frames, first + SPROF_MAX_INLINE_FRAMES))
            return false;
        uint32_t found = sprof_raw_frames(symbolizer->binary, question->address,
                                          symbolizer->frames.items + first);
        symbolizer->answers.items[question->position] = (struct answer){first, found};
        symbolizer->frames.count += found;
    }
    return !symbolizer->binary->condition.findings.out_of_memory;
}

bool sprof_symbolizer_write(struct sprof_symbolizer *symbolizer, const uint64_t *addresses,
                            size_t count, FILE *out, struct sprof_error *error)
{
    if (!find_answers(symbolizer, addresses, count))
        return sprof_out_of_memory(error);
    struct sprof_buffer *text = &symbolizer->wording.text;
    for (size_t i = 0; i < count; i++) {
        const struct answer *answer = &symbolizer->answers.items[i];
        sprof_word_answer(&symbolizer->wording, addresses[i],
                          symbolizer->frames.items + answer->first_frame, answer->frame_count);
        if (text->failed)
            return sprof_out_of_memory(error);
        if (text->bytes.count >= WRITE_SIZE || i + 1 == count) {
            fwrite(text->bytes.items, 1, text->bytes.count, out);
            text->bytes.count = 0;
        }
    }
    return true;
}

bool sprof_symbolizer_note(const struct sprof_symbolizer *symbolizer, struct sprof_error *note)
{
    /* The user named this very file, so there is no recording that it could fail to match. */
    struct sprof_condition condition = symbolizer->binary->condition;
    condition.match = SPROF_MATCH_VERIFIED;
    return sprof_note_binary(&symbolizer->module, &condition, note);
}
