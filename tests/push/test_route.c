/* No test here opens a socket or looks up a name. */
#include <string.h>

#include "harness/program.h"
#include "harness/suite.h"
#include "push/route.h"
#include "support/vec.h"

static const struct {
    const char *url;
    enum route with_credentials;
} servers[] = {
    {"https://pyroscope.example", ROUTE_ANY},
    {"HTTPS://192.0.2.1:4040/base", ROUTE_ANY},
    {"http://localhost:4040", ROUTE_DIRECT},
    {"http://LocalHost", ROUTE_DIRECT},
    {"http://127.0.0.1:4040/", ROUTE_DIRECT},
    {"http://127.8.9.10", ROUTE_DIRECT},
    {"http://[::1]:4040", ROUTE_DIRECT},
    {"http://pyroscope.example", ROUTE_REFUSED},
    {"HTTP://pyroscope.example:443", ROUTE_REFUSED},
    {"http://192.0.2.127", ROUTE_REFUSED},
    {"http://[2001:db8::1]", ROUTE_REFUSED},
    {"http://localhost.example", ROUTE_REFUSED},
    {"http://127.0.0.1.example", ROUTE_REFUSED},
    {"http://pyroscope.example/localhost", ROUTE_REFUSED},
    {"http://pyroscope.example/https://127.0.0.1", ROUTE_REFUSED},
};

START_TEST(credentials_stay_off_an_open_network_unless_allowed)
{
    const char *url = servers[_i].url;
    struct sprof_error error = {""};
    ck_assert_int_eq(choose_route((struct route_request){url, true, false}, &error),
                     servers[_i].with_credentials);
    if (servers[_i].with_credentials == ROUTE_REFUSED)
        assert_contains(error.message, "SPROF_PUSH_PLAIN_HTTP");
    ck_assert_int_eq(choose_route((struct route_request){url, true, true}, &error), ROUTE_ANY);
    ck_assert_int_eq(choose_route((struct route_request){url, false, false}, &error), ROUTE_ANY);
}

static const char *const never[] = {"http://me:secret@pyroscope.example",
                                    "https://:secret@pyroscope.example",
                                    "http://localhost:secret@pyroscope.example",
                                    "http://secret@localhost",
                                    "http://pyroscope.example/?token=secret",
                                    "ftp://localhost",
                                    "localhost:4040",
                                    ""};

START_TEST(a_url_with_credentials_or_another_scheme_is_always_refused)
{
    struct sprof_error error;
    ck_assert_int_eq(choose_route((struct route_request){never[_i], false, true}, &error),
                     ROUTE_REFUSED);
    ck_assert_ptr_null(strstr(error.message, "secret"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, credentials_stay_off_an_open_network_unless_allowed, 0,
                        SPROF_COUNT_OF(servers));
    tcase_add_loop_test(tests, a_url_with_credentials_or_another_scheme_is_always_refused, 0,
                        SPROF_COUNT_OF(never));
}
