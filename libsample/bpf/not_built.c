/* Takes the place of program.c in a build without libbpf, clang or bpftool. */
#include <errno.h>
#include <string.h>

#include "bpf/program.h"

struct sprof_bpf *sprof_bpf_load(struct sprof_bpf_options options, struct sprof_error *refusal)
{
    (void)options;
    sprof_error_set(refusal, "sprof was built without BPF, which takes libbpf, clang and bpftool");
    return NULL;
}

/* Nothing is ever loaded, so the rest have nothing to act on. */

void sprof_bpf_free(struct sprof_bpf *bpf)
{
    (void)bpf;
}

int sprof_bpf_attach(const struct sprof_bpf *bpf, int event_fd, unsigned jobs)
{
    (void)bpf, (void)event_fd, (void)jobs;
    return ENOSYS;
}

int sprof_bpf_set_output(const struct sprof_bpf *bpf, int cpu, int event_fd)
{
    (void)bpf, (void)cpu, (void)event_fd;
    return ENOSYS;
}

int sprof_bpf_set_probe_output(const struct sprof_bpf *bpf, uint32_t event, int cpu, int event_fd)
{
    (void)bpf, (void)event, (void)cpu, (void)event_fd;
    return ENOSYS;
}

int sprof_bpf_probe_fd(const struct sprof_bpf *bpf)
{
    (void)bpf;
    return -1;
}

int sprof_bpf_link_probe(int program_fd, int uprobe_fd, uint32_t event)
{
    (void)program_fd, (void)uprobe_fd, (void)event;
    return -ENOSYS;
}

struct sprof_probe_state *sprof_bpf_probe(const struct sprof_bpf *bpf, uint32_t event)
{
    (void)bpf, (void)event;
    return NULL;
}

void sprof_bpf_stop_probes(const struct sprof_bpf *bpf)
{
    (void)bpf;
}

int sprof_bpf_mark(const struct sprof_bpf *bpf, int pidfd, enum sprof_membership membership)
{
    (void)bpf, (void)pidfd, (void)membership;
    return ENOSYS;
}

bool sprof_bpf_read_registers(const struct sprof_bpf *bpf, int32_t tid,
                              uint64_t registers[SPROF_PIECE_REGISTERS])
{
    (void)bpf, (void)tid;
    memset(registers, 0, SPROF_PIECE_REGISTERS * sizeof(*registers));
    return false;
}

void sprof_bpf_limit_copies(struct sprof_bpf *bpf, uint32_t limit, uint32_t blind_limit)
{
    (void)bpf, (void)limit, (void)blind_limit;
}
