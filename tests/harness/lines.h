/* Lines of a program's output. Anything that goes wrong fails the test. */
#ifndef SPROF_TESTS_LINES_H
#define SPROF_TESTS_LINES_H

/* The first line that has `part`, without its newline. It is freed when the test ends. */
const char *line_with(const char *text, const char *part);

#define assert_lacks(text, part)                                                                   \
    ck_assert_msg(!strstr((text), (part)), "\"%s\" in: %.2000s", (part), (text))

#endif
