#include "top/view.h"

#include <curses.h>
#include <string.h>

#include "support/vec.h"

enum {
    ESCAPE_KEY = 0x1b,
    DELETE_KEY = 0x7f
};

const char *const key_help[] = {"Up Down j k   move; also PgUp, PgDn, Home and End",
                                "c Enter Right the callers of the chosen function",
                                "l             its lines, with their source",
                                "L             the hottest lines of every function",
                                "t             threads; Enter keeps to the chosen one",
                                "a             all threads again",
                                "Left Esc      back",
                                "f             back to the functions",
                                "w             with --wall, back to the waits",
                                "e             the next event",
                                "s             sort by self or by total",
                                "p Space       pause the screen; sampling goes on",
                                "r             reset: forget the samples so far",
                                "n             all notices",
                                "h ?           this help",
                                "q             quit",
                                NULL};

struct sprof_live_query view_query(const struct view *view)
{
    const struct page *page = &view->pages[view->depth];
    return (struct sprof_live_query){.view = page->view,
                                     .event = view->event,
                                     .tid = page->view == SPROF_LIVE_THREADS ? 0 : view->tid,
                                     .function = page->function,
                                     .by_total = view->by_total};
}

void view_set_table(struct view *view, struct sprof_live_table *table)
{
    sprof_live_table_free(view->table);
    view->table = table;
    if (!table || table->row_count == 0)
        return;
    struct page *page = &view->pages[view->depth];
    page->cursor = SPROF_MIN(page->cursor, table->row_count - 1);
    for (size_t i = 0; i < table->row_count; i++)
        if (table->rows[i].id == page->chosen_id)
            page->cursor = i;
}

static const struct sprof_live_row *chosen_row(const struct view *view)
{
    size_t cursor = view->pages[view->depth].cursor;
    return view->table && cursor < view->table->row_count ? &view->table->rows[cursor] : NULL;
}

/* False for a key that moves nothing. */
static bool move_position(size_t *position, int key, size_t page_size, size_t last)
{
    size_t step = key == KEY_PPAGE || key == KEY_NPAGE ? page_size : 1;
    if (key == KEY_UP || key == 'k' || key == KEY_PPAGE)
        *position -= SPROF_MIN(step, *position);
    else if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE)
        *position = SPROF_MIN(*position + step, last);
    else if (key == KEY_HOME || key == KEY_END)
        *position = key == KEY_HOME ? 0 : last;
    else
        return false;
    return true;
}

static void move_cursor(struct view *view, int key)
{
    struct page *page = &view->pages[view->depth];
    if (chosen_row(view) &&
        move_position(&page->cursor, key, view->rows_shown, view->table->row_count - 1))
        page->chosen_id = page->cursor == 0 ? 0 : view->table->rows[page->cursor].id;
}

static enum key_effect open_page(struct view *view, enum sprof_live_view kind,
                                 const struct sprof_live_row *row)
{
    struct page page = {.view = kind, .function = row ? row->function : 0};
    snprintf(page.function_name, sizeof(page.function_name), "%s", row ? row->name : "");
    const struct page *current = &view->pages[view->depth];
    bool is_same = current->view == kind && current->function == page.function;
    if (is_same || (row && row->function == 0))
        return EFFECT_REDRAW;
    view->depth += view->depth + 1 < MAX_PAGES;
    view->pages[view->depth] = page;
    return EFFECT_ASK;
}

static enum key_effect open_row(struct view *view, enum sprof_live_view kind)
{
    const struct sprof_live_row *row = chosen_row(view);
    if (!row)
        return EFFECT_REDRAW;
    if (view->pages[view->depth].view != SPROF_LIVE_THREADS)
        return open_page(view, kind, row);
    view->tid = row->tid;
    snprintf(view->thread_name, sizeof(view->thread_name), "%s", row->name);
    view->depth--;
    return EFFECT_ASK;
}

static enum key_effect go_to_first_page(struct view *view, enum sprof_live_view kind)
{
    view->depth = 0;
    if (view->pages[0].view != kind)
        view->pages[0] = (struct page){.view = kind};
    if (kind == SPROF_LIVE_WAITS)
        view->event = 0;
    return EFFECT_ASK;
}

static enum key_effect navigate(struct view *view, int key)
{
    switch (key) {
    case 'c':
    case '\n':
    case KEY_ENTER:
    case KEY_RIGHT:
        return open_row(view, SPROF_LIVE_CALLERS);
    case 'l':
        return open_row(view, SPROF_LIVE_LINES);
    case 'L':
        return open_page(view, SPROF_LIVE_LINES, NULL);
    case 't':
        return open_page(view, SPROF_LIVE_THREADS, NULL);
    case KEY_LEFT:
    case KEY_BACKSPACE:
    case DELETE_KEY:
    case ESCAPE_KEY:
        view->depth -= view->depth > 0;
        return EFFECT_ASK;
    case 'f':
        return go_to_first_page(view, SPROF_LIVE_FUNCTIONS);
    case 'w':
        return view->has_waits ? go_to_first_page(view, SPROF_LIVE_WAITS) : EFFECT_REDRAW;
    default:
        move_cursor(view, key);
        return EFFECT_REDRAW;
    }
}

enum key_effect view_press(struct view *view, int key)
{
    if (key == KEY_RESIZE)
        return EFFECT_REDRAW;
    if (view->overlay != OVERLAY_NONE) {
        if (!move_position(&view->overlay_scroll, key, view->rows_shown, UINT16_MAX))
            view->overlay = OVERLAY_NONE;
        return EFFECT_REDRAW;
    }
    switch (key) {
    case 'q':
    case 'Q':
        return EFFECT_QUIT;
    case 'h':
    case '?':
    case 'n':
        view->overlay = key == 'n' ? OVERLAY_NOTES : OVERLAY_HELP;
        view->overlay_scroll = 0;
        return EFFECT_REDRAW;
    case 'p':
    case ' ':
        view->is_paused = !view->is_paused;
        return EFFECT_REDRAW;
    case 'r':
        view->is_paused = false;
        return EFFECT_RESET;
    case 'e':
        view->event++;
        if (view->pages[view->depth].view == SPROF_LIVE_WAITS)
            return go_to_first_page(view, SPROF_LIVE_FUNCTIONS);
        return EFFECT_ASK;
    case 's':
        view->by_total = !view->by_total;
        return EFFECT_ASK;
    case 'a':
        view->tid = 0;
        return EFFECT_ASK;
    default:
        return navigate(view, key);
    }
}
