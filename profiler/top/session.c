#include "top/session.h"

#include <poll.h>

#include "support/clock.h"
#include "support/vec.h"
#include "top/thread.h"

#define FIRST_REFRESH_NS (300 * SPROF_NS_PER_MS)

enum {
    /* An answer this quick comes before the next key and the next drawing. */
    PATIENCE_MS = 500,
    /* A resize that comes just before the wait does not interrupt it. */
    MAX_WAIT_MS = 1000
};

static void ask(struct session *session, bool resets, bool updates)
{
    analyst_ask(session->analyst, (struct question){view_query(&session->view), resets, updates});
    session->is_waiting = true;
}

static bool take_answer(struct session *session, int patience_ms, struct sprof_error *error)
{
    if (!is_ready(analyst_fd(session->analyst), patience_ms))
        return true;
    view_set_table(&session->view, analyst_answer(session->analyst, error));
    session->is_waiting = false;
    session->is_over |= session->has_ended;
    return session->view.table != NULL;
}

static bool take_keys(struct session *session, struct sprof_error *error)
{
    for (int key; !session->is_over && (key = screen_key()) != NO_KEY;) {
        if (session->has_ended && key != 'q')
            continue;
        enum key_effect effect = view_press(&session->view, key);
        session->is_over = effect == EFFECT_QUIT;
        if (effect != EFFECT_ASK && effect != EFFECT_RESET)
            continue;
        int patience_ms = session->view.table ? PATIENCE_MS : 0;
        view_set_table(&session->view, NULL);
        ask(session, effect == EFFECT_RESET, false);
        if (!take_answer(session, patience_ms, error))
            return false;
    }
    return true;
}

/* Returns how long until the next. */
static int refresh_if_due(struct session *session)
{
    if (session->is_waiting || session->view.is_paused)
        return MAX_WAIT_MS;
    uint64_t now_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= session->refresh_due_ns) {
        session->refresh_due_ns = now_ns + session->refresh_ns;
        ask(session, false, true);
    }
    return (int)SPROF_MIN((session->refresh_due_ns - now_ns) / SPROF_NS_PER_MS + 1, MAX_WAIT_MS);
}

static void ask_for_last_table(struct session *session)
{
    struct view *view = &session->view;
    session->has_ended = true;
    view->depth = 0;
    view->tid = 0;
    view->overlay = OVERLAY_NONE;
    view_set_table(view, NULL);
    ask(session, false, true);
}

static void await_news(struct session *session)
{
    enum {
        KEYS,
        SIGNALS,
        END,
        ANSWER
    };
    struct pollfd watches[] = {
        [KEYS] = {.fd = fileno(session->screen.keyboard), .events = POLLIN},
        [SIGNALS] = {.fd = session->signal_fd, .events = POLLIN},
        [END] = {.fd = session->has_ended ? -1 : session->ended_fd, .events = POLLIN},
        [ANSWER] = {.fd = analyst_fd(session->analyst), .events = POLLIN}};
    poll(watches, SPROF_COUNT_OF(watches), refresh_if_due(session));
    session->is_over = watches[SIGNALS].revents != 0 || (watches[KEYS].revents & ~POLLIN) != 0;
    if (watches[END].revents != 0)
        ask_for_last_table(session);
}

bool session_run(struct session *session, struct sprof_error *error)
{
    if (!screen_open(&session->screen, error))
        return false;
    session->refresh_due_ns =
        sprof_clock_ns(CLOCK_MONOTONIC) + SPROF_MIN(session->refresh_ns, FIRST_REFRESH_NS);
    bool is_well = true;
    while (is_well && !session->is_over) {
        screen_draw(&session->screen, &session->view);
        await_news(session);
        /* Keys first: they mean the rows that the user sees. */
        is_well = take_keys(session, error) && take_answer(session, 0, error);
    }
    screen_close(&session->screen);
    return is_well;
}
