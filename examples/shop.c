/* A slow server: its workers write the journal while they hold the lock of the accounts. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    SPARES = 8,
    SECONDS = 3
};

static pthread_mutex_t accounts_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *journal;

static unsigned long parse_request(unsigned long seed)
{
    for (int i = 0; i < 100000; i++)
        seed = seed * 6364136223846793005U + (seed >> 33);
    return seed;
}

static void write_journal(unsigned long order)
{
    fprintf(journal, "%lu\n", order);
    fflush(journal);
    fsync(fileno(journal));
}

static void charge_account(unsigned long order)
{
    pthread_mutex_lock(&accounts_lock);
    write_journal(order);
    pthread_mutex_unlock(&accounts_lock);
}

static void *serve(void *unused)
{
    unsigned long order = 1;
    for (time_t end = time(NULL) + SECONDS; time(NULL) < end;) {
        order = parse_request(order);
        charge_account(order);
    }
    return unused;
}

static void *stand_by(void *unused)
{
    pause();
    return unused;
}

int main(void)
{
    pthread_t threads[WORKERS + SPARES];
    journal = fopen("shop.journal", "w");
    if (!journal || unlink("shop.journal") != 0) {
        perror("shop.journal");
        return EXIT_FAILURE;
    }
    for (int i = 0; i < WORKERS + SPARES; i++)
        if (pthread_create(&threads[i], NULL, i < WORKERS ? serve : stand_by, NULL))
            return EXIT_FAILURE;
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}
