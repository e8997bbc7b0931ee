/* Drives a headless Chromium through its DevTools pipe. Anything that goes wrong fails the test,
 * as does an error or a breach of policy in the page. Its time zone is UTC+5:30. */
#ifndef SPROF_TESTS_BROWSER_H
#define SPROF_TESTS_BROWSER_H

#include "harness/program.h"

/* Opens one of sprof's pages, with the helpers of page_helpers.js. Starts the browser if need be.
 */
void browser_open(const char *path);
void browser_quit(void);

/* Likewise, but the page need not work. */
void browser_load(const char *path);

/* Opens the present address anew, fragment and all. */
void browser_reload(void);
void browser_set_width(int pixels);

/* The value of a JavaScript expression. It lasts to the end of the test. */
json_t *browser_json(const char *expression);
const char *browser_text(const char *expression);

/* Real input, as opposed to events that a script makes. `key` is as in KeyboardEvent. */
void browser_press(const char *key);

/* Drags across an element, `y` pixels below its top, between two shares of its width. */
void browser_drag(const char *id, double from, double to, double y);

#define assert_page_has(expression, text) ck_assert_str_eq(browser_text(expression), (text))

#endif
