#include "diff/moves.h"

#include <math.h>

/* Colder rows come and go by chance, and would only add their noise. */
static const double LEAST_SAMPLES = 3.5;

typedef SPROF_VEC(const struct sprof_match *) match_list;

struct moves {
    const struct sprof_runs *runs;
    match_list only_on[SPROF_SIDES]; /* the costliest first */
    double rows_cost;
    struct sprof_rise *worst;
};

static double cost_of(const struct sprof_match *match)
{
    return match->costs[SPROF_BEFORE].sum + match->costs[SPROF_AFTER].sum;
}

static bool is_only_on(const struct sprof_runs *runs, const struct sprof_match *match,
                       enum sprof_side side)
{
    const struct sprof_experiment *experiment = &runs->experiment;
    enum sprof_side other = side == SPROF_BEFORE ? SPROF_AFTER : SPROF_BEFORE;
    return match->costs[other].sum <= 0 && match->costs[side].sum * experiment->total[side].sum >=
                                               LEAST_SAMPLES * experiment->squared_weights[side];
}

static bool has_moved(const struct sprof_runs *runs, const struct sprof_match *match)
{
    return is_only_on(runs, match, SPROF_BEFORE) || is_only_on(runs, match, SPROF_AFTER);
}

static int costliest_first(const void *left, const void *right)
{
    return SPROF_COMPARE(cost_of(*(const struct sprof_match *const *)right),
                         cost_of(*(const struct sprof_match *const *)left));
}

static void consider(struct moves *moves, struct sprof_rise rise)
{
    if (rise.cost > moves->worst->cost)
        *moves->worst = rise;
}

static double rise_of(const struct moves *moves, const struct sprof_runs_cost *costs)
{
    struct sprof_change change = sprof_judge_row(&moves->runs->experiment, costs, moves->rows_cost);
    return sprof_sure_rise(&change);
}

/* A new row rose by no more than its own cost, nor than what the move added. */
static void consider_move(struct moves *moves, struct sprof_rise rise,
                          const struct sprof_runs_cost moved[SPROF_SIDES])
{
    rise.cost = fmin(rise_of(moves, rise.row->costs), rise_of(moves, moved));
    consider(moves, rise);
}

/* A sum of nested rows would count samples twice, so they are paired by rank. */
static void weigh_in_pairs(struct moves *moves)
{
    const match_list *gone = &moves->only_on[SPROF_BEFORE];
    const match_list *new = &moves->only_on[SPROF_AFTER];
    for (size_t i = 0; i < new->count; i++) {
        struct sprof_rise rise = {.row = new->items[i],
                                  .replaced = i < gone->count ? gone->items[i] : NULL};
        struct sprof_runs_cost moved[SPROF_SIDES] = {[SPROF_AFTER] = rise.row->costs[SPROF_AFTER]};
        if (rise.replaced)
            moved[SPROF_BEFORE] = rise.replaced->costs[SPROF_BEFORE];
        consider_move(moves, rise, moved);
    }
}

/* As one row, so that a function may be split or joined too. */
static bool weigh_together(struct moves *moves, const struct sprof_map *matches)
{
    const match_list *gone = &moves->only_on[SPROF_BEFORE];
    const match_list *new = &moves->only_on[SPROF_AFTER];
    struct sprof_match all;
    if (!sprof_match_together(moves->runs, matches, has_moved, &all))
        return false;
    for (size_t i = 0; i < new->count; i++)
        consider_move(moves,
                      (struct sprof_rise){.row = new->items[i],
                                          .replaced = gone->items[0],
                                          .other_new_rows = new->count - 1},
                      all.costs);
    return true;
}

bool sprof_find_worst_rise(const struct sprof_runs *runs, const struct sprof_map *matches,
                           bool rows_nest, struct sprof_rise *worst)
{
    *worst = (struct sprof_rise){0};
    struct moves moves = {.runs = runs, .worst = worst};
    for (size_t i = 0; i < sprof_map_count(matches); i++)
        moves.rows_cost += cost_of(sprof_map_at(matches, i));
    bool ok = true;
    for (size_t i = 0; ok && i < sprof_map_count(matches); i++) {
        const struct sprof_match *match = sprof_map_at(matches, i);
        enum sprof_side side = match->costs[SPROF_BEFORE].sum > 0 ? SPROF_BEFORE : SPROF_AFTER;
        if (is_only_on(runs, match, side))
            ok = sprof_vec_push(&moves.only_on[side], match);
        else
            consider(&moves,
                     (struct sprof_rise){.row = match, .cost = rise_of(&moves, match->costs)});
    }
    for (int side = 0; side < SPROF_SIDES; side++)
        sprof_vec_sort(&moves.only_on[side], costliest_first);
    if (rows_nest || moves.only_on[SPROF_BEFORE].count == 0)
        weigh_in_pairs(&moves);
    else
        ok = ok && weigh_together(&moves, matches);
    for (int side = 0; side < SPROF_SIDES; side++)
        sprof_vec_free(&moves.only_on[side]);
    return ok;
}
