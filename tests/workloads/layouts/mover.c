/* Usage: mover anonymous|memfd|changed [WAIT]. Replaces all the text of the library that holds
 * work() with a copy, and calls work(). With WAIT it first waits for SIGUSR1. */
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void work(void);

static int move_text(struct dl_phdr_info *library, size_t info_size, void *how)
{
    (void)info_size;
    for (int i = 0; strstr(library->dlpi_name, "libwork") && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        size_t skipped = segment->p_vaddr % (size_t)getpagesize();
        size_t size = skipped + segment->p_filesz;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        char *text = (char *)(library->dlpi_addr + segment->p_vaddr - skipped);
        int fd = strcmp(how, "memfd") == 0 ? memfd_create("text", 0) : -1;
        char *copy = malloc(size);
        if (!copy || (fd >= 0 && ftruncate(fd, (off_t)size) != 0))
            abort();
        memcpy(copy, text, size);
        if (mmap(text, size, PROT_READ | PROT_WRITE | PROT_EXEC,
                 MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd, 0) != text)
            abort();
        memcpy(text, copy, size);
        free(copy);
        /* The first byte is of start-up code, which has run. */
        if (strcmp(how, "changed") == 0)
            text[skipped]++;
        return mprotect(text, size, PROT_READ | PROT_EXEC) == 0;
    }
    return 0;
}

int main(int argc, char **argv)
{
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    if (argc < 2 || !dl_iterate_phdr(move_text, argv[1]))
        return 1;
    puts("ready");
    fflush(stdout);
    if (argc > 2)
        sigwaitinfo(&go, NULL);
    work();
    /* The text can be compared only while the process lives. */
    usleep(400000);
    return 0;
}
