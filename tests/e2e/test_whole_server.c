/* Servers of many processes, made up and real, as root and as an ordinary user. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "e2e/recorded_loads.h"
#include "e2e/recorded_parts.h"
#include "harness/files.h"
#include "harness/random.h"
#include "harness/suite.h"

/* Compression keeps the workers in user mode, which is all that an ordinary user samples. */
#define NGINX_CONF                                                                                 \
    "daemon off; worker_processes 2; pid nginx.pid; error_log stderr notice; events {}\n"          \
    "http { access_log off; gzip on; gzip_types *; gzip_comp_level 9;\n"                           \
    "  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;\n"                \
    "  uwsgi_temp_path temp; scgi_temp_path temp;\n"                                               \
    "  server { listen 127.0.0.1:%d reuseport; root .; } }\n"

static int free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof(address);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_ge(fd, 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    close(fd);
    return ntohs(address.sin_port);
}

static void put_page(void)
{
    static char page[1 << 16];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof(page); i++)
        page[i] = (char)('a' + next_random(&seed) % 8);
    put_file("page", page, sizeof(page));
}

static void load_nginx(int port)
{
    char url[64];
    snprintf(url, sizeof(url), "http://127.0.0.1:%d/page", port);
    run_ok(ARGV("wrk", "-t1", "-c8", "-d2s", "-H", "Accept-Encoding: gzip", url));
}

/* Returns once a worker runs. */
static struct child start_nginx(int port)
{
    char conf[sizeof(NGINX_CONF) + 8];
    snprintf(conf, sizeof(conf), NGINX_CONF, port);
    put_text_file("nginx.conf", conf);
    put_page();
    struct child master =
        start_as_user(ARGV("/usr/sbin/nginx", "-p", ".", "-c", "nginx.conf", "-e", "stderr"));
    await_output(&master, "start worker process ");
    return master;
}

static double reaped_cpu_ms(void)
{
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    return 1e3 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/* Returns the CPU time of the master and its workers. */
static double stop_nginx(struct child *master)
{
    double before_ms = reaped_cpu_ms();
    kill(master->pid, SIGTERM);
    ck_assert_int_eq(finish_program(master).status, 0);
    return reaped_cpu_ms() - before_ms;
}

START_TEST(an_nginx_master_gives_its_workers_profile)
{
    choose_user(_i);
    int port = free_port();
    struct child master = start_nginx(port);
    struct child sprof = start_recording_as_user(SPROF("record", "-p", id_text(master.pid)));
    load_nginx(port);
    kill(sprof.pid, SIGINT);
    const struct recorded *recorded = finish_recording(&sprof);
    double cpu_ms = stop_nginx(&master);

    ck_assert_double_ge(cpu_ms, 200);
    assert_about_ms(tally_ms(recorded, SPROF_RUN_CPU_NS), cpu_ms);
    /* All but a few percent of the workers' time goes to zlib. */
    assert_parts("nginx", keep(json_pack("{sf}", "deflate", 0.97 * cpu_ms * 1e6)), LONG_PARTS);
    ck_assert_double_ge(whole_stack_share(recorded), 0.98);
}
END_TEST

/* Its time passes to its parent when it ends, in the middle of the recording. */
START_TEST(the_time_of_a_child_that_is_left_out_does_not_count)
{
    choose_user(_i);
    const char *script = "$0 spin 600 & echo ready; wait; $0 spin 200; sleep 0.4";
    struct child shell = start_target_as_user(ARGV("sh", "-c", script, TASKS));
    struct child sprof =
        start_recording_as_user(SPROF("record", "--no-children", "-p", id_text(shell.pid)));
    finish_program(&shell);
    ck_assert_double_eq_tol(tally_ms(finish_recording(&sprof), SPROF_RUN_CPU_NS), 200,
                            50 + stolen_ms());
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    add_server_tests(tests);
    add_for_each_user(tests, the_time_of_a_child_that_is_left_out_does_not_count, 1);
    add_for_each_user(tests, an_nginx_master_gives_its_workers_profile, 1);
}
