#include "jit/attachments.h"

#include "support/buffer.h"
#include "support/cursor.h"

enum {
    FLAG_HAS_LISTING = 1
};

/* Frees the bytes. */
static bool attach(struct sprof_catalog *catalog, struct sprof_attachment attachment,
                   struct sprof_buffer *bytes)
{
    attachment.bytes = bytes->bytes.items;
    attachment.size = bytes->bytes.count;
    bool ok = !bytes->failed && sprof_catalog_add_attachment(catalog, &attachment) != SPROF_NO_ID;
    sprof_buffer_free(bytes);
    return ok;
}

bool sprof_attach_jit_process(struct sprof_catalog *catalog, uint32_t module,
                              const struct sprof_jit_process *process)
{
    struct sprof_buffer bytes = {0};
    sprof_buffer_varint(&bytes, process->runtime);
    sprof_buffer_varint(&bytes, process->version);
    sprof_buffer_varint(&bytes, process->has_listing ? FLAG_HAS_LISTING : 0);
    sprof_buffer_varint(&bytes, process->started_wall_ns);
    struct sprof_attachment attachment = {
        .module = module, .kind = SPROF_ATTACH_JIT_PROCESS, .start = (uint32_t)process->pid};
    return attach(catalog, attachment, &bytes);
}

struct sprof_jit_process sprof_jit_process_in(const struct sprof_attachment *attachment)
{
    struct sprof_cursor bytes = sprof_cursor_over(attachment->bytes, attachment->size);
    struct sprof_jit_process process = {.pid = (int32_t)attachment->start};
    process.runtime = (uint32_t)sprof_cursor_varint(&bytes);
    process.version = (uint32_t)sprof_cursor_varint(&bytes);
    process.has_listing = sprof_cursor_varint(&bytes) & FLAG_HAS_LISTING;
    process.started_wall_ns = sprof_cursor_varint(&bytes);
    return bytes.failed || attachment->start > INT32_MAX ? (struct sprof_jit_process){0} : process;
}

bool sprof_attach_jit_line(struct sprof_catalog *catalog, uint32_t module, uint64_t addr,
                           struct sprof_jit_line line)
{
    struct sprof_buffer bytes = {0};
    sprof_buffer_varint(&bytes, line.line);
    sprof_buffer_string(&bytes, line.file);
    struct sprof_attachment attachment = {
        .module = module, .kind = SPROF_ATTACH_JIT_LINE, .start = addr, .length = 1};
    return attach(catalog, attachment, &bytes);
}

struct sprof_jit_line sprof_jit_line_in(const struct sprof_attachment *attachment)
{
    struct sprof_cursor bytes = sprof_cursor_over(attachment->bytes, attachment->size);
    uint32_t line = (uint32_t)sprof_cursor_varint(&bytes);
    const char *file = sprof_cursor_string(&bytes);
    return *file ? (struct sprof_jit_line){file, line} : (struct sprof_jit_line){0};
}

bool sprof_attach_fingerprint(struct sprof_catalog *catalog, uint32_t module,
                              const struct sprof_code_block *block)
{
    struct sprof_buffer bytes = {0};
    sprof_buffer_u64(&bytes, block->fingerprint);
    struct sprof_attachment attachment = {.module = module,
                                          .kind = SPROF_ATTACH_JIT_FINGERPRINT,
                                          .start = block->start,
                                          .length = SPROF_CODE_BLOCK_SIZE};
    return attach(catalog, attachment, &bytes);
}

uint32_t sprof_attach_jit_name(struct sprof_catalog *catalog, uint32_t module, uint64_t addr,
                               const char *name)
{
    struct sprof_attachment attachment = {module, SPROF_ATTACH_SYMBOL, addr, 1, name, strlen(name)};
    return sprof_catalog_add_attachment(catalog, &attachment);
}
