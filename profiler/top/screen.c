#include "top/screen.h"

#include <curses.h>
#include <locale.h>
#include <string.h>
#include <termcap.h>
#include <unistd.h>

#include "colour.h"
#include "support/text.h"
#include "support/vec.h"
#include "top/lines.h"

static const double HOT_SHARE = 0.2;
static const double WARM_SHARE = 0.05;

enum {
    PAIR_HOT = 1,
    PAIR_WARM,
    ESCAPE_DELAY_MS = 50,
    HEADER_HEIGHT = 4,
    MAX_NOTES_SHOWN = 3,
    /* A lower window gives all its lines to the figures. */
    ROOMY_HEIGHT = 10
};

bool screen_check(struct sprof_error *error)
{
    if (!isatty(STDOUT_FILENO))
        return sprof_fail(error, "top needs a terminal on standard output; without one, use "
                                 "sprof record and sprof report");
    const char *type = getenv("TERM");
    type = type ? type : "";
    if (tgetent(NULL, type) != 1 || !tgetstr("cm", NULL))
        return sprof_fail(error,
                          "top cannot draw on a terminal of type \"%s\"; set TERM to one "
                          "such as xterm",
                          type);
    return true;
}

bool screen_open(struct top_screen *screen, struct sprof_error *error)
{
    setlocale(LC_CTYPE, "");
    *screen = (struct top_screen){0};
    const char *terminal = ttyname(STDOUT_FILENO);
    screen->keyboard = isatty(STDIN_FILENO) ? stdin : fopen(terminal ? terminal : "/dev/tty", "re");
    if (!screen->keyboard)
        return sprof_fail(error, "cannot read keys from the terminal: %m");
    screen->curses = newterm(NULL, stdout, screen->keyboard);
    if (!screen->curses) {
        screen_close(screen);
        return sprof_fail(error, "cannot set up the terminal; check TERM");
    }
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    screen->has_colour =
        !colour_is_declined() && has_colors() && start_color() == OK && use_default_colors() == OK;
    if (screen->has_colour) {
        init_pair(PAIR_HOT, COLOR_RED, -1);
        init_pair(PAIR_WARM, COLOR_YELLOW, -1);
    }
    return true;
}

void screen_close(struct top_screen *screen)
{
    if (screen->curses) {
        endwin();
        delscreen(screen->curses);
    }
    if (screen->keyboard != stdin)
        fclose(screen->keyboard);
}

int screen_key(void)
{
    int key = getch();
    return key == ERR ? NO_KEY : key;
}

static attr_t colour(const struct top_screen *screen, int pair)
{
    return screen->has_colour ? (attr_t)COLOR_PAIR(pair) : A_NORMAL;
}

/* Draw from the top down: a line clears what the one above spilled in a locale without UTF-8. */
static void put(int y, attr_t style, const char *text)
{
    if (move(y, 0) == ERR)
        return;
    attrset((int)style);
    hline(' ' | (style & A_REVERSE), COLS);
    addnstr(text, (int)sprof_text_fit(text, (size_t)COLS));
    attrset(A_NORMAL);
}

static struct line title_line(const struct view *view)
{
    static const char *const titles[] = {[SPROF_LIVE_FUNCTIONS] = "Functions",
                                         [SPROF_LIVE_CALLERS] = "Callers",
                                         [SPROF_LIVE_LINES] = "Lines",
                                         [SPROF_LIVE_THREADS] = "Threads",
                                         [SPROF_LIVE_WAITS] = "Waits"};
    const struct page *page = &view->pages[view->depth];
    struct line line = {0};
    line_add(&line, "%s", titles[page->view]);
    if (page->function != 0)
        line_add(&line, " of %s", page->function_name);
    if (view_query(view).tid != 0)
        line_add(&line, " in thread %s (%d)", view->thread_name, view->tid);
    return line;
}

static void draw_header(const struct top_screen *screen, const struct view *view)
{
    const struct sprof_live_table *table = view->table;
    struct line line = {0};
    line_add(&line, "sprof top%s", view->is_paused ? "  [paused]" : "");
    if (table && table->event_count > 0)
        line_add(&line, "  %s", table->event);
    if (table && table->event_count > 1)
        line_add(&line, " (%u of %u)", table->event_index + 1, table->event_count);
    line_add(&line, "  %s", view->target);
    if (table && *table->sampling)
        line_add(&line, "  (%s)", table->sampling);
    put(0, A_BOLD, line.text);
    put(1, table && table->lost > 0 ? colour(screen, PAIR_HOT) : A_NORMAL,
        table ? trust_line(table).text : "Reading symbols; sampling goes on");
    put(2, A_BOLD, title_line(view).text);
    struct sprof_live_query query = view_query(view);
    put(3, A_UNDERLINE, heading_line(&query, screen->width).text);
}

static attr_t row_style(const struct top_screen *screen, const struct sprof_live_row *row)
{
    if (row->self < WARM_SHARE)
        return A_NORMAL;
    return colour(screen, row->self < HOT_SHARE ? PAIR_WARM : PAIR_HOT);
}

static void draw_rows(const struct top_screen *screen, struct view *view)
{
    struct page *page = &view->pages[view->depth];
    size_t count = view->table->row_count;
    size_t room = view->rows_shown;
    if (count == 0) {
        put(HEADER_HEIGHT, A_NORMAL, "No samples here in this window");
        return;
    }
    size_t first = SPROF_MIN(page->first_shown, count - SPROF_MIN(count, room));
    first = SPROF_MIN(first, page->cursor);
    page->first_shown = page->cursor < first + room ? first : page->cursor + 1 - room;
    for (size_t i = page->first_shown; i < SPROF_MIN(count, page->first_shown + room); i++) {
        const struct sprof_live_row *row = &view->table->rows[i];
        put(HEADER_HEIGHT + (int)(i - page->first_shown),
            i == page->cursor ? A_REVERSE : row_style(screen, row),
            row_line(row, page->view, screen->width).text);
    }
}

static void draw_table(const struct top_screen *screen, struct view *view)
{
    bool is_roomy = LINES >= ROOMY_HEIGHT;
    size_t note_count = view->table ? view->table->note_count : 0;
    int notes_shown = is_roomy ? (int)SPROF_MIN(note_count, MAX_NOTES_SHOWN) : 0;
    int footer_y = is_roomy ? LINES - 1 - notes_shown : LINES;
    view->rows_shown = (size_t)SPROF_MAX(footer_y - HEADER_HEIGHT, 1);
    draw_header(screen, view);
    if (view->table)
        draw_rows(screen, view);
    for (int i = 0; i < notes_shown; i++) {
        struct line note = {0};
        line_add(&note, "! %s", view->table->notes[i]);
        put(footer_y + i, colour(screen, PAIR_WARM), note.text);
    }
    struct line keys = {0};
    line_add(&keys, "q quit  h help  c callers  l lines  t threads  e event  s sort");
    if (note_count > 0)
        line_add(&keys, "  n notices (%zu)", note_count);
    if (is_roomy)
        put(LINES - 1, A_REVERSE, keys.text);
}

/* Breaks it between words, starting at line `y`, which may be off the screen. Returns the next. */
static int draw_paragraph(int y, const char *bullet, const char *bytes)
{
    struct line whole = {0};
    line_add(&whole, "%s%s", bullet, bytes);
    for (const char *rest = whole.text; *rest; y++) {
        size_t size = sprof_text_fit(rest, (size_t)SPROF_MAX(COLS, 2));
        const char *blank = rest[size] ? memrchr(rest, ' ', size) : NULL;
        size = blank ? (size_t)(blank + 1 - rest) : size;
        struct line part = {0};
        memcpy(part.text, rest, size);
        if (y > 0)
            put(y, A_NORMAL, part.text);
        rest += size;
    }
    return y;
}

/* Returns how many lines it has. */
static size_t draw_overlay_text(const struct view *view)
{
    int top = 1 - (int)view->overlay_scroll;
    int y = top;
    if (view->overlay == OVERLAY_HELP)
        for (const char *const *help = key_help; *help; help++)
            y = draw_paragraph(y, "", *help);
    else if (view->table && view->table->note_count > 0)
        for (size_t i = 0; i < view->table->note_count; i++)
            y = draw_paragraph(y, "! ", view->table->notes[i]);
    else
        y = draw_paragraph(y, "", "There are no notices.");
    return (size_t)(y - top);
}

static void draw_overlay(struct view *view)
{
    view->rows_shown = (size_t)SPROF_MAX(LINES - 1, 1);
    size_t height = draw_overlay_text(view);
    size_t last_scroll = height - SPROF_MIN(height, view->rows_shown);
    if (view->overlay_scroll > last_scroll) {
        view->overlay_scroll = last_scroll;
        erase();
        draw_overlay_text(view);
    }
    put(0, A_REVERSE,
        view->overlay == OVERLAY_HELP ? "Keys: arrows scroll, any other key goes back"
                                      : "Notices: arrows scroll, any other key goes back");
}

void screen_draw(struct top_screen *screen, struct view *view)
{
    screen->width = (size_t)COLS;
    erase();
    if (view->overlay == OVERLAY_NONE)
        draw_table(screen, view);
    else
        draw_overlay(view);
    refresh();
}
