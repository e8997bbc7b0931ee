/* Usage: client PORT CONNECTIONS SECONDS FIRST_REQUEST FIRST_REPLY REQUEST REPLY
 * Repeats a request over loopback connections, each with one request at a time, so that the server
 * sleeps and wakes as in real use. Prints a line once it is connected. At each SIGUSR1 it prints
 * the requests a second and their p99 latency in ns, since the signal before.
 */
#include <arpa/inet.h>
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 64,
    MAX_REPLY = 256,
    BUCKET_NS = 100,
    BUCKETS = 200000
};

static uint32_t latencies[BUCKETS];
static volatile sig_atomic_t is_marked;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t ask(int fd, const char *request)
{
    uint64_t asked_ns = now_ns();
    if (send(fd, request, strlen(request), 0) != (ssize_t)strlen(request))
        err(1, "cannot send");
    return asked_ns;
}

static void expect(int fd, const char *wanted)
{
    char reply[MAX_REPLY] = "";
    if (recv(fd, reply, strnlen(wanted, MAX_REPLY - 1), MSG_WAITALL) < 0 ||
        strcmp(reply, wanted) != 0)
        errx(1, "wrong reply");
}

static int connect_to_loopback(const char *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtol(port, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) != 0)
        err(1, "cannot connect to port %s", port);
    return fd;
}

static uint64_t p99_ns(uint64_t requests)
{
    uint64_t bucket = 0;
    for (uint64_t seen = latencies[0]; seen < requests - requests / 100;)
        seen += latencies[++bucket];
    return bucket * BUCKET_NS;
}

static void mark(int signal_number)
{
    (void)signal_number;
    is_marked = 1;
}

static void count_request(uint64_t asked_ns)
{
    static uint64_t requests;
    static uint64_t since_ns;
    uint64_t answered_ns = now_ns();
    uint64_t bucket = (answered_ns - asked_ns) / BUCKET_NS;
    latencies[bucket < BUCKETS ? bucket : BUCKETS - 1]++;
    requests++;
    if (!is_marked)
        return;
    is_marked = 0;
    printf("%f %llu\n", 1e9 * (double)requests / (double)(answered_ns - since_ns),
           (unsigned long long)p99_ns(requests));
    fflush(stdout);
    memset(latencies, 0, sizeof(latencies));
    requests = 0;
    since_ns = now_ns();
}

int main(int argc, char **argv)
{
    long count = argc == 8 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MAX_CONNECTIONS)
        errx(2, "usage: client PORT CONNECTIONS SECONDS FIRST_REQUEST FIRST_REPLY REQUEST REPLY");
    const char *request = argv[6];
    const char *reply = argv[7];
    struct pollfd connections[MAX_CONNECTIONS];
    uint64_t asked_ns[MAX_CONNECTIONS];
    for (long i = 0; i < count; i++) {
        connections[i] = (struct pollfd){.fd = connect_to_loopback(argv[1]), .events = POLLIN};
        ask(connections[i].fd, argv[4]);
        expect(connections[i].fd, argv[5]);
        asked_ns[i] = ask(connections[i].fd, request);
    }
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = mark, .sa_flags = SA_RESTART}, NULL);
    alarm((unsigned)strtoul(argv[3], NULL, 10));
    puts("connected");
    fflush(stdout);
    for (;;) {
        if (poll(connections, (nfds_t)count, -1) < 0)
            continue;
        for (long i = 0; i < count; i++) {
            if (!connections[i].revents)
                continue;
            expect(connections[i].fd, reply);
            count_request(asked_ns[i]);
            asked_ns[i] = ask(connections[i].fd, request);
        }
    }
}
