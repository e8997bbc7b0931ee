#include "resolve/jit_code.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "resolve/jit_names.h"
#include "resolve/names.h"

#define UNNAMED_OF_PROCESS "[unnamed JIT code of process "

bool sprof_jit_facts_add(struct sprof_jit_facts *facts, const struct sprof_attachment *attachment)
{
    if (attachment->kind == SPROF_ATTACH_JIT_PROCESS)
        facts->process = sprof_jit_process_in(attachment);
    if (attachment->kind != SPROF_ATTACH_JIT_LINE)
        return true;
    facts->lines.value_size = sizeof(struct sprof_jit_line);
    struct sprof_jit_line *line =
        sprof_map_put(&facts->lines, &attachment->start, sizeof(attachment->start), NULL);
    if (line)
        *line = sprof_jit_line_in(attachment);
    return line;
}

void sprof_jit_facts_free(struct sprof_jit_facts *facts)
{
    sprof_map_clear(&facts->lines);
    sprof_map_clear(&facts->files);
}

static struct sprof_function *add_function(struct sprof_jit_facts *facts,
                                           struct sprof_functions *functions, const char *symbol)
{
    struct sprof_jit_name parts = sprof_parse_jit_name(symbol);
    struct sprof_description description = {.line = parts.line};
    if (parts.file.size > 0) {
        const void *file = sprof_map_put(&facts->files, parts.file.start, parts.file.size, NULL);
        if (!file)
            return NULL;
        description.file = sprof_map_key(file);
    }
    struct sprof_buffer name = {0};
    sprof_put_tierless_jit_name(&name, symbol);
    description.name = (const char *)name.bytes.items;
    struct sprof_function *function =
        name.failed ? NULL : sprof_functions_add(functions, &description);
    sprof_buffer_free(&name);
    return function;
}

struct sprof_frame sprof_jit_frame(struct sprof_jit_facts *facts, struct sprof_functions *functions,
                                   const char *symbol, uint64_t addr)
{
    /* A runtime's names are free text, in which "@" and ".cold" mean nothing. */
    struct sprof_name bounded;
    sprof_name_clear(&bounded);
    sprof_name_append_text(&bounded, symbol);
    const struct sprof_function *function = add_function(facts, functions, bounded.text);
    const struct sprof_jit_line *line = sprof_map_find(&facts->lines, &addr, sizeof(addr));
    if (line && line->file)
        return (struct sprof_frame){function, line->file, line->line};
    return (struct sprof_frame){.function = function, .file = function ? function->file : NULL};
}

struct sprof_frame sprof_unnamed_jit_frame(const struct sprof_jit_facts *facts,
                                           struct sprof_functions *functions)
{
    char name[64] = "[unnamed JIT code]";
    if (facts->process.pid)
        (void)snprintf(name, sizeof(name), UNNAMED_OF_PROCESS "%" PRId32 "]", facts->process.pid);
    return (struct sprof_frame){
        .function = sprof_functions_add(
            functions, &(struct sprof_description){.name = name, .is_unnamed = true})};
}

bool sprof_is_unnamed_code_of_process(const struct sprof_function *function)
{
    return !function->is_named &&
           strncmp(function->name, UNNAMED_OF_PROCESS, strlen(UNNAMED_OF_PROCESS)) == 0;
}
