#include "e2e/browser.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/files.h"
#include "harness/suite.h"

enum {
    COMMAND_FD = 3,
    ANSWER_FD = 4
};

static struct child chromium;
static int commands[2];
static int answers[2];
static FILE *answer_stream;
static json_t *session;
static json_t *kept;

static void connect_pipes(void)
{
    int in = fcntl(commands[0], F_DUPFD_CLOEXEC, ANSWER_FD + 1);
    int out = fcntl(answers[1], F_DUPFD_CLOEXEC, ANSWER_FD + 1);
    if (in < 0 || out < 0 || dup2(in, COMMAND_FD) < 0 || dup2(out, ANSWER_FD) < 0)
        _exit(1);
}

static json_t *receive(void)
{
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', answer_stream) <= 0)
        ck_abort_msg("chromium has exited: %.1000s", finish_program(&chromium).err);
    json_t *message = json_loads(text, 0, NULL);
    ck_assert_msg(message && !strstr(text, "\"exceptionDetails\":") &&
                      !strstr(text, "\"Log.entryAdded\"") && !json_object_get(message, "error"),
                  "from the browser: %.1500s", text);
    free(text);
    json_array_append_new(kept, message);
    return message;
}

/* Takes over `params`. */
static json_t *call(const char *method, json_t *params)
{
    json_t *command = json_pack("{si ss so sO*}", "id", 1, "method", method, "params", params,
                                "sessionId", session);
    ck_assert_int_eq(json_dumpfd(command, commands[1], 0), 0);
    ck_assert_int_eq(write(commands[1], "", 1), 1);
    json_decref(command);
    json_t *result;
    while (!(result = json_object_get(receive(), "result")))
        continue;
    return result;
}

static void start(void)
{
    ck_assert(pipe2(commands, O_CLOEXEC) == 0 && pipe2(answers, O_CLOEXEC) == 0);
    chromium = start_program(
        ARGV("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-zygote",
             "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
             "--user-data-dir=browser", "--window-size=1200,800", "--remote-debugging-pipe"),
        connect_pipes);
    close(commands[0]);
    close(answers[1]);
    answer_stream = fdopen(answers[0], "r");
    ck_assert_ptr_nonnull(answer_stream);
    kept = json_array();
    json_t *target = call("Target.createTarget", json_pack("{ss}", "url", "about:blank"));
    json_object_set_new(target, "flatten", json_true());
    session = json_object_get(call("Target.attachToTarget", json_incref(target)), "sessionId");
    call("Runtime.enable", json_object());
    call("Log.enable", json_object());
    call("Emulation.setTimezoneOverride", json_pack("{ss}", "timezoneId", "Asia/Kolkata"));
}

json_t *browser_json(const char *expression)
{
    json_t *answer = call("Runtime.evaluate", json_pack("{ss sb sb}", "expression", expression,
                                                        "awaitPromise", 1, "returnByValue", 1));
    return json_object_get(json_object_get(answer, "result"), "value");
}

const char *browser_text(const char *expression)
{
    const char *text = json_string_value(browser_json(expression));
    ck_assert_msg(text, "%s is no string", expression);
    return text;
}

/* Takes over `url`. */
static void navigate(json_t *url)
{
    call("Page.navigate", json_pack("{so}", "url", url));
    browser_json(file_contents(SPROF_SOURCE_DIR "/tests/e2e/page_helpers.js", NULL));
}

void browser_load(const char *path)
{
    if (!session)
        start();
    navigate(json_sprintf("file://%s", (const char *)keep(realpath(path, NULL))));
}

void browser_open(const char *path)
{
    browser_load(path);
    assert_page_has("opened()", "ready");
}

void browser_reload(void)
{
    json_t *url = json_incref(browser_json("location.href"));
    /* Otherwise an address with a fragment would keep the document. */
    navigate(json_string("about:blank"));
    navigate(url);
    assert_page_has("opened()", "ready");
}

void browser_set_width(int pixels)
{
    call("Emulation.setDeviceMetricsOverride", json_pack("{si si si sb}", "width", pixels, "height",
                                                         800, "deviceScaleFactor", 1, "mobile", 0));
}

void browser_quit(void)
{
    close(commands[1]);
    finish_program(&chromium);
    fclose(answer_stream);
    session = NULL;
}

void browser_press(const char *key)
{
    /* The browser's own moves go by the code, and not by the name. */
    int code = strcmp(key, "Tab") == 0 ? '\t' : 0;
    call("Input.dispatchKeyEvent",
         json_pack("{ss ss si}", "type", "keyDown", "key", key, "windowsVirtualKeyCode", code));
}

void browser_drag(const char *id, double from, double to, double y)
{
    char expression[100];
    snprintf(expression, sizeof(expression), "byId('%s').getBoundingClientRect().toJSON()", id);
    const json_t *box = browser_json(expression);
    static const char *const steps[] = {"mousePressed", "mouseMoved", "mouseReleased"};
    for (size_t i = 0; i < 3; i++)
        call("Input.dispatchMouseEvent",
             json_pack("{ss sf sf ss si}", "type", steps[i], "x",
                       number_at(box, "left") + (i ? to : from) * number_at(box, "width"), "y",
                       number_at(box, "top") + y, "button", "left", "clickCount", 1));
}
