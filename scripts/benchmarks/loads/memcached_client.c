/* Usage: memcached_client PORT MILLISECONDS
 * Fetches one value over several loopback connections, each with one request at a time, so that the
 * server's threads sleep and wake as in real use. Prints the requests and their p99 latency in ns.
 */
#include <arpa/inet.h>
#include <err.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define VALUE "0123456789abcdef0123456789abcdef"
#define STORE "set key 0 0 32\r\n" VALUE "\r\n"
#define FETCH "get key\r\n"
#define FETCHED "VALUE key 0 32\r\n" VALUE "\r\nEND\r\n"

enum {
    CONNECTIONS = 8,
    BUCKET_NS = 100,
    BUCKETS = 1000000
};

static uint32_t latencies[BUCKETS];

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
    char reply[sizeof(FETCHED)] = "";
    if (recv(fd, reply, strlen(wanted), MSG_WAITALL) < 0 || strcmp(reply, wanted) != 0)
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
    ask(fd, STORE);
    expect(fd, "STORED\r\n");
    return fd;
}

static uint64_t p99_ns(uint64_t requests)
{
    uint64_t bucket = 0;
    for (uint64_t seen = latencies[0]; seen < requests - requests / 100;)
        seen += latencies[++bucket];
    return bucket * BUCKET_NS;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: memcached_client PORT MILLISECONDS");
    struct pollfd connections[CONNECTIONS];
    uint64_t asked_ns[CONNECTIONS];
    for (int i = 0; i < CONNECTIONS; i++) {
        connections[i] = (struct pollfd){.fd = connect_to_loopback(argv[1]), .events = POLLIN};
        asked_ns[i] = ask(connections[i].fd, FETCH);
    }
    uint64_t requests = 0;
    for (uint64_t end_ns = now_ns() + strtoull(argv[2], NULL, 10) * 1000000; now_ns() < end_ns;) {
        poll(connections, CONNECTIONS, 1000);
        for (int i = 0; i < CONNECTIONS; i++) {
            if (!connections[i].revents)
                continue;
            expect(connections[i].fd, FETCHED);
            uint64_t bucket = (now_ns() - asked_ns[i]) / BUCKET_NS;
            latencies[bucket < BUCKETS ? bucket : BUCKETS - 1]++;
            requests++;
            asked_ns[i] = ask(connections[i].fd, FETCH);
        }
    }
    printf("%llu %llu\n", (unsigned long long)requests, (unsigned long long)p99_ns(requests));
    return 0;
}
