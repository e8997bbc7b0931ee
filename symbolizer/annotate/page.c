#include "annotate/page.h"

#include <inttypes.h>

#include "annotate/rows.h"
#include "resolve/binary.h"

static void put_paragraph(const struct sprof_listing *listing,
                          const struct sprof_terminal *terminal, enum sprof_ink ink,
                          const char *text)
{
    listing->table->failed |= !text || !sprof_terminal_paragraph(terminal, ink, "", text);
}

#define say(listing, terminal, ink, ...)                                                           \
    put_paragraph((listing), (terminal), (ink), sprof_table_printf((listing)->table, __VA_ARGS__))

static void put_title(const struct sprof_listing *listing, const struct sprof_terminal *terminal)
{
    struct sprof_table *table = listing->table;
    const struct sprof_subject *subject = sprof_row_subject(listing->function);
    const struct sprof_function *function = subject->function;
    const char *module = sprof_module_name(subject->module);
    fputc('\n', terminal->out);
    if (function->file && function->line)
        say(listing, terminal, SPROF_INK_BOLD, "%s (%s:%" PRIu32 ", in %s)", function->name,
            sprof_sources_short_name(&table->sources, function->file), function->line, module);
    else
        say(listing, terminal, SPROF_INK_BOLD, "%s (in %s)", function->name, module);
    for (size_t i = 0; i < table->profile->events.count; i++) {
        if (!sprof_has_column(listing, i))
            continue;
        const struct sprof_profile_event *event = &table->profile->events.items[i];
        struct sprof_cost landed = listing->landed[i];
        struct sprof_cost total =
            listing->function->costs[sprof_cost_index(table, SPROF_ORDER_TOTAL, i)];
        say(listing, terminal, SPROF_INK_PLAIN,
            "%s: %.1f%% in this code (%" PRIu64 " sample%s), %.1f%% in total", event->name,
            100 * sprof_cost_share(landed, event->kept), landed.samples,
            landed.samples == 1 ? "" : "s", 100 * sprof_cost_share(total, event->kept));
    }
}

static const char *why_no_routine(const struct sprof_listing *listing,
                                  const struct sprof_part *part)
{
    struct sprof_code *code = listing->history->code;
    struct sprof_instruction instruction;
    switch (sprof_catalog_module(code->profile->catalog, part->module)->kind) {
    case SPROF_MODULE_KERNEL:
        return "the kernel's code is not in a recording";
    case SPROF_MODULE_JIT:
        return "code made at run time is not in a recording";
    case SPROF_MODULE_UNKNOWN:
        return "no file is known to have been mapped there";
    default:
        break;
    }
    if (sprof_code_decode(code, part->module, part->lines.items->offset, &instruction))
        return "nothing shows where the instructions around them start";
    const struct sprof_binary *binary =
        sprof_resolver_binary(code->profile->resolver, part->module);
    struct sprof_machine_code bytes;
    return binary && sprof_binary_code(binary, part->lines.items->offset, &bytes)
               ? "the code is for another architecture"
               : "the binary is not at hand; give --symfs, or run sprof pack where it is";
}

static void put_part_title(const struct sprof_listing *listing, const struct sprof_part *part,
                           const struct sprof_terminal *terminal)
{
    struct sprof_place start = part->lines.items->place;
    const struct sprof_function *holder =
        sprof_profile_function(listing->table->profile, sprof_outermost(start));
    fputc('\n', terminal->out);
    if (!part->routine)
        say(listing, terminal, SPROF_INK_WARM, "Sampled addresses only: %s",
            why_no_routine(listing, part));
    else if (holder != sprof_row_subject(listing->function)->function)
        say(listing, terminal, SPROF_INK_BOLD, "Inlined into %s, whose own samples are not counted",
            holder->short_name);
    else if (listing->parts.count > 1)
        say(listing, terminal, SPROF_INK_BOLD, "The part at 0x%" PRIx64, start.address);
}

struct tally {
    size_t shown;
    size_t hidden; /* of the function's own instructions */
    size_t hints;
};

static struct tally tally_part(const struct sprof_part *part)
{
    struct tally tally = {0};
    for (size_t i = 0; i < part->lines.count; i++) {
        const struct sprof_listed *line = &part->lines.items[i];
        tally.shown += line->is_shown;
        tally.hidden += !line->is_shown && line->is_own;
        tally.hints += line->skid_share > 0;
    }
    return tally;
}

void sprof_print_listing(const struct sprof_listing *listing, const struct sprof_terminal *terminal)
{
    put_title(listing, terminal);
    struct tally all = {0};
    size_t hidden_parts = 0;
    for (size_t i = 0; i < listing->parts.count; i++) {
        const struct sprof_part *part = &listing->parts.items[i];
        struct tally tally = tally_part(part);
        all.hidden += tally.hidden;
        all.hints += tally.hints;
        hidden_parts += tally.shown == 0;
        if (tally.shown == 0)
            continue;
        put_part_title(listing, part, terminal);
        sprof_print_rows(listing, part, terminal);
    }
    if (all.hints > 0 || all.hidden > 0)
        fputc('\n', terminal->out);
    if (all.hints > 0)
        put_paragraph(listing, terminal, SPROF_INK_FAINT,
                      "◆ is a guess: these samples are not precise, and land after their cause.");
    if (hidden_parts > 0)
        say(listing, terminal, SPROF_INK_FAINT, "%zu more %s few samples.", hidden_parts,
            hidden_parts == 1 ? "copy or part has" : "copies or parts have");
    if (all.hidden > 0)
        say(listing, terminal, SPROF_INK_FAINT, "--all shows %zu more instruction%s.", all.hidden,
            all.hidden == 1 ? "" : "s");
}
