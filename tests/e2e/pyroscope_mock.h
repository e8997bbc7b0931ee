#ifndef SPROF_TESTS_PYROSCOPE_MOCK_H
#define SPROF_TESTS_PYROSCOPE_MOCK_H

#include <stdbool.h>

#include "harness/program.h"

struct pyroscope_mock {
    struct child child;
    const char *url;
};

/* `answers` is as pyroscope_mock.py takes it. With TLS, its certificate is in cert.pem. */
struct pyroscope_mock start_pyroscope_mock(const char *answers, bool tls);

/* Returns the profiles that it kept, as an array. */
json_t *stop_pyroscope_mock(struct pyroscope_mock *mock);

#endif
