/* A program to try sprof on. Each thread walks a linked list that is scattered over more memory
 * than the caches hold, and then does some branchy arithmetic that touches no memory at all.
 *
 * sum_list() waits for a cache miss at every node, on the field that it reads first. Build with
 * -DPREFETCH to hide most of that. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 2,
    NODES = 1 << 20,
    ROUNDS = 8,
    LOOKAHEAD = 8,
    NUMBERS = 200000
};

/* One cache line. */
struct node {
    _Alignas(64) struct node *next;
    struct node *ahead; /* LOOKAHEAD nodes further on */
    uint64_t value;
};

struct worker {
    pthread_t thread;
    struct node *nodes;
    uint32_t *order;
    uint64_t result;
};

static void shuffle(uint32_t *order)
{
    uint64_t random = 1;
    for (uint32_t i = 0; i < NODES; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        uint32_t other = (uint32_t)(random >> 32) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static struct node *link_nodes(struct node *nodes, const uint32_t *order)
{
    for (uint32_t i = 0; i < NODES; i++) {
        struct node *node = &nodes[order[i]];
        node->next = i + 1 < NODES ? &nodes[order[i + 1]] : NULL;
        node->ahead = &nodes[order[(i + LOOKAHEAD) % NODES]];
        node->value = i;
    }
    return &nodes[order[0]];
}

static uint64_t sum_list(const struct node *node)
{
    uint64_t sum = 0;
    while (node) {
#ifdef PREFETCH
        __builtin_prefetch(node->ahead);
#endif
        sum += node->value;
        node = node->next;
    }
    return sum;
}

static uint64_t collatz_steps(uint64_t number)
{
    uint64_t steps = 0;
    for (; number != 1; steps++) {
        if (number % 2 == 0)
            number /= 2;
        else
            number = 3 * number + 1;
    }
    return steps;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    shuffle(worker->order);
    const struct node *head = link_nodes(worker->nodes, worker->order);
    for (uint64_t round = 0; round < ROUNDS; round++) {
        worker->result += sum_list(head);
        for (uint64_t i = 1; i <= NUMBERS; i++)
            worker->result += collatz_steps(round * NUMBERS + i);
    }
    return NULL;
}

int main(void)
{
    static struct node nodes[THREADS][NODES];
    static uint32_t orders[THREADS][NODES];
    static struct worker workers[THREADS];

    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.nodes = nodes[i], .order = orders[i]};
        int error = pthread_create(&workers[i].thread, NULL, work, &workers[i]);
        if (error) {
            fprintf(stderr, "chase: cannot start a thread: %s\n", strerror(error));
            return EXIT_FAILURE;
        }
    }
    uint64_t total = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        total += workers[i].result;
    }
    printf("checksum %" PRIu64 "\n", total);
    return EXIT_SUCCESS;
}
