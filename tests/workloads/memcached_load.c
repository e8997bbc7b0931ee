/* Usage: memcached_load PORT CONNECTIONS BATCHES
 * Stores and fetches values in a memcached on loopback, and checks every byte of every reply.
 * memcached deals connections out to its workers in turn, so each worker gets an equal load. */
#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 16,
    KEYS = 5000,
    PAIRS_A_BATCH = 16,
    BATCH_BYTES = 8192
};

struct batch {
    char request[BATCH_BYTES];
    char reply[BATCH_BYTES];
    size_t request_size;
    size_t reply_size;
};

static int batches;

static int connect_to_loopback(int port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) != 0)
        err(1, "cannot connect to port %d", port);
    return fd;
}

/* A key always has the same value, so connections that share it expect the same reply. */
static void add_set_and_get(struct batch *batch, int key)
{
    int size = 10 + key % 200;
    batch->request_size +=
        (size_t)sprintf(batch->request + batch->request_size,
                        "set k%d 0 0 %d\r\n%0*d\r\nget k%d\r\n", key, size, size, key, key);
    batch->reply_size +=
        (size_t)sprintf(batch->reply + batch->reply_size,
                        "STORED\r\nVALUE k%d 0 %d\r\n%0*d\r\nEND\r\n", key, size, size, key);
}

static void exchange(int fd, const struct batch *batch)
{
    char reply[BATCH_BYTES];
    if (send(fd, batch->request, batch->request_size, 0) != (ssize_t)batch->request_size)
        err(1, "cannot send");
    if (recv(fd, reply, batch->reply_size, MSG_WAITALL) != (ssize_t)batch->reply_size ||
        memcmp(reply, batch->reply, batch->reply_size) != 0)
        errx(1, "wrong reply");
}

static void *load(void *argument)
{
    int fd = *(const int *)argument;
    struct batch batch;
    for (int i = 0; i < batches; i++) {
        batch.request_size = batch.reply_size = 0;
        for (int pair = 0; pair < PAIRS_A_BATCH; pair++)
            add_set_and_get(&batch, (i * PAIRS_A_BATCH + pair) % KEYS);
        exchange(fd, &batch);
    }
    close(fd);
    return NULL;
}

int main(int argc, char **argv)
{
    int connections = argc == 4 ? atoi(argv[2]) : 0;
    if (connections < 1 || connections > MAX_CONNECTIONS)
        errx(2, "usage: memcached_load PORT CONNECTIONS BATCHES");
    batches = atoi(argv[3]);

    int fds[MAX_CONNECTIONS];
    pthread_t threads[MAX_CONNECTIONS];
    for (int i = 0; i < connections; i++) {
        fds[i] = connect_to_loopback(atoi(argv[1]));
        if (pthread_create(&threads[i], NULL, load, &fds[i]) != 0)
            errx(1, "cannot start a thread");
    }
    for (int i = 0; i < connections; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
