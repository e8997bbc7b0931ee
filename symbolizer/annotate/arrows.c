#include "annotate/arrows.h"

#include <string.h>

enum {
    /* In instructions shown. The eye loses a longer one. */
    MAX_ARROW_LENGTH = 60
};

enum stroke {
    UP = 1 << 0,
    DOWN = 1 << 1,
    RIGHT = 1 << 2,
    LEFT = 1 << 3
};

enum tip {
    TIP_NONE,
    TIP_TAIL,
    TIP_HEAD,
    TIP_LEAVES_UP, /* a jump without an arrow */
    TIP_LEAVES_DOWN
};

/* Indexes of lines. */
struct jump {
    size_t from;
    size_t to;
    size_t length;
};

typedef SPROF_VEC(struct jump) jump_list;

static int shortest_first(const void *left, const void *right)
{
    const struct jump *a = left;
    const struct jump *b = right;
    return a->length != b->length ? SPROF_COMPARE(a->length, b->length)
                                  : SPROF_COMPARE(a->from, b->from);
}

/* Marks every jump as having no arrow, and lists those that could have one. */
static bool list_jumps(struct sprof_arrows *arrows, const struct sprof_part *part, jump_list *jumps)
{
    const struct sprof_listed *lines = part->lines.items;
    SPROF_VEC(size_t) rows = {0};
    bool ok = sprof_vec_resize(&rows, part->lines.count);
    for (size_t i = 1; ok && i < part->lines.count; i++)
        rows.items[i] = rows.items[i - 1] + lines[i].is_shown;
    for (size_t from = 0; ok && from < part->lines.count; from++) {
        const struct sprof_listed *target = sprof_jump_target(part, &lines[from]);
        if (!target || !lines[from].is_shown)
            continue;
        size_t to = (size_t)(target - lines);
        size_t length = rows.items[SPROF_MAX(from, to)] - rows.items[SPROF_MIN(from, to)];
        arrows->margins.items[from].tip = to > from ? TIP_LEAVES_DOWN : TIP_LEAVES_UP;
        if (target->is_shown && length > 0 && length <= MAX_ARROW_LENGTH)
            ok = sprof_vec_push(jumps, (struct jump){from, to, length});
    }
    sprof_vec_free(&rows);
    return ok;
}

/* Jumps to one target share a lane: the way from the source must be free until it meets the arrow
 * that is there. */
static bool fits(const struct sprof_margin *margins, struct jump jump, size_t lane,
                 const size_t *targets)
{
    for (size_t i = SPROF_MIN(jump.from, jump.to); i <= SPROF_MAX(jump.from, jump.to); i++)
        if (margins[i].lanes[lane] & (UP | DOWN) && targets[i * SPROF_MAX_LANES + lane] != jump.to)
            return false;
    return true;
}

static void draw_end(struct sprof_margin *margin, size_t lane, enum tip tip)
{
    margin->lanes[lane] |= RIGHT;
    while (lane-- > 0)
        margin->lanes[lane] |= LEFT | RIGHT;
    if (margin->tip != TIP_HEAD)
        margin->tip = (uint8_t)tip;
}

/* `targets` says where the arrow in each lane of each line leads. */
static void draw(struct sprof_arrows *arrows, struct jump jump, size_t *targets)
{
    struct sprof_margin *margins = arrows->margins.items;
    size_t lane = 0;
    while (lane < SPROF_MAX_LANES && !fits(margins, jump, lane, targets))
        lane++;
    if (lane == SPROF_MAX_LANES)
        return;
    arrows->lane_count = SPROF_MAX(arrows->lane_count, lane + 1);
    size_t top = SPROF_MIN(jump.from, jump.to);
    size_t bottom = SPROF_MAX(jump.from, jump.to);
    for (size_t i = top; i <= bottom; i++) {
        margins[i].lanes[lane] |= (uint8_t)((i > top ? UP : 0) | (i < bottom ? DOWN : 0));
        targets[i * SPROF_MAX_LANES + lane] = jump.to;
    }
    draw_end(&margins[jump.from], lane, TIP_TAIL);
    draw_end(&margins[jump.to], lane, TIP_HEAD);
}

bool sprof_draw_arrows(struct sprof_arrows *arrows, const struct sprof_part *part)
{
    *arrows = (struct sprof_arrows){0};
    jump_list jumps = {0};
    SPROF_VEC(size_t) targets = {0};
    bool ok = sprof_vec_resize(&arrows->margins, part->lines.count) &&
              sprof_vec_resize(&targets, part->lines.count * SPROF_MAX_LANES) &&
              list_jumps(arrows, part, &jumps);
    sprof_vec_sort(&jumps, shortest_first);
    for (size_t i = 0; ok && i < jumps.count; i++)
        draw(arrows, jumps.items[i], targets.items);
    sprof_vec_free(&targets);
    sprof_vec_free(&jumps);
    return ok;
}

static struct sprof_margin_text text_of(struct sprof_margin margin, size_t lane_count)
{
    static const char *const strokes[2 * LEFT] = {
        [0] = " ",
        [UP | DOWN] = "│",
        [UP | RIGHT] = "╰",
        [DOWN | RIGHT] = "╭",
        [UP | DOWN | RIGHT] = "├",
        [LEFT | RIGHT] = "─",
        [LEFT | RIGHT | UP] = "┴",
        [LEFT | RIGHT | DOWN] = "┬",
        [LEFT | RIGHT | UP | DOWN] = "┼",
    };
    static const char *const tips[] = {[TIP_NONE] = " ",
                                       [TIP_TAIL] = "─",
                                       [TIP_HEAD] = "→",
                                       [TIP_LEAVES_UP] = "↑",
                                       [TIP_LEAVES_DOWN] = "↓"};
    struct sprof_margin_text text;
    char *end = text.text;
    while (lane_count-- > 0)
        end = stpcpy(end, strokes[margin.lanes[lane_count]]);
    stpcpy(end, tips[margin.tip]);
    return text;
}

struct sprof_margin_text sprof_margin_beside(const struct sprof_arrows *arrows, size_t line)
{
    return text_of(arrows->margins.items[line], arrows->lane_count);
}

struct sprof_margin_text sprof_margin_above(const struct sprof_arrows *arrows, size_t line)
{
    struct sprof_margin margin = {0};
    for (size_t lane = 0; lane < arrows->lane_count; lane++)
        margin.lanes[lane] = arrows->margins.items[line].lanes[lane] & UP ? UP | DOWN : 0;
    return text_of(margin, arrows->lane_count);
}
