#include "bpf/program.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The analyzer takes it that no function of a system header frees its argument. */
#ifdef __clang_analyzer__
#include <bpf/libbpf.h>
#define bpf_object__destroy_skeleton free
#endif
#include "sampler.skeleton.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

enum {
    BOTH_JOBS = SPROF_BPF_FILTERS | SPROF_BPF_COPIES
};

struct sprof_bpf {
    struct sampler *sampler;
};

static struct bpf_program *program_for(const struct sampler *sampler, unsigned jobs)
{
    if (jobs == BOTH_JOBS)
        return sampler->progs.filter_and_copy;
    return jobs == SPROF_BPF_FILTERS ? sampler->progs.filter : sampler->progs.copy;
}

/* Each program takes time to verify, and the two hooks run for the whole machine. */
static void choose_programs(struct sampler *sampler, unsigned job_sets)
{
    bool filters = false;
    for (unsigned jobs = 1; jobs <= BOTH_JOBS; jobs++) {
        bool is_wanted = job_sets >> jobs & 1;
        bpf_program__set_autoload(program_for(sampler, jobs), is_wanted);
        filters = filters || (is_wanted && (jobs & SPROF_BPF_FILTERS));
    }
    bpf_program__set_autoload(sampler->progs.follow_fork, filters);
    bpf_program__set_autoload(sampler->progs.follow_exec, filters);
}

/* A recording without probes pays for none of their maps. */
static void choose_probes(struct sampler *sampler, uint32_t probe_count)
{
    bool has_probes = probe_count > 0;
    bpf_program__set_autoload(sampler->progs.probe, has_probes);
    bpf_map__set_autocreate(sampler->maps.probe_outputs, has_probes);
    bpf_map__set_autocreate(sampler->maps.hits_since_sample, has_probes);
    bpf_map__set_autocreate(sampler->maps.probe_scratch, has_probes);
    int cpu_count = libbpf_num_possible_cpus();
    sampler->bss->cpu_count = cpu_count > 0 ? (uint32_t)cpu_count : 1;
    sampler->bss->probes_are_on = true;
    bpf_map__set_max_entries(sampler->maps.probe_outputs, probe_count * sampler->bss->cpu_count);
    bpf_map__set_max_entries(sampler->maps.probe_scratch,
                             SPROF_PROBE_SCRATCH_A_CPU * sampler->bss->cpu_count);
}

/* 0 or the errno. */
static int load(struct sprof_bpf *bpf, struct sprof_bpf_options options)
{
    bpf->sampler = sampler__open();
    if (!bpf->sampler)
        return errno;
    choose_programs(bpf->sampler, options.job_sets);
    choose_probes(bpf->sampler, options.probe_count);
    bpf_program__set_autoload(bpf->sampler->progs.read_registers, options.reads_sleepers);
    bpf_program__set_autoattach(bpf->sampler->progs.read_registers, false);
    bpf->sampler->bss->trackers_are_on_threads = options.trackers_are_on_threads;
    bpf->sampler->bss->follows_frame_pointers = options.follows_frame_pointers;
    int result = sampler__load(bpf->sampler);
    return -(result != 0 ? result : sampler__attach(bpf->sampler));
}

static void explain(int error_number, struct sprof_error *refusal)
{
    if (error_number == EPERM)
        sprof_error_set(refusal,
                        "BPF takes " SPROF_BPF_REMEDY ", and no seccomp filter against it");
    else if (error_number == ENOMEM)
        sprof_out_of_memory(refusal);
    else if (access(KERNEL_TYPES, R_OK) != 0)
        sprof_error_set(refusal, "the kernel does not describe its types in " KERNEL_TYPES);
    else
        sprof_error_set(refusal, "the kernel refused sprof's BPF program (%s); it takes Linux 5.15",
                        strerror(error_number));
}

struct sprof_bpf *sprof_bpf_load(struct sprof_bpf_options options, struct sprof_error *refusal)
{
    struct sprof_bpf *bpf = calloc(1, sizeof(*bpf));
    libbpf_print_fn_t printer = libbpf_set_print(NULL);
    int error_number = bpf ? load(bpf, options) : ENOMEM;
    libbpf_set_print(printer);
    if (error_number == 0)
        return bpf;
    explain(error_number, refusal);
    sprof_bpf_free(bpf);
    return NULL;
}

void sprof_bpf_free(struct sprof_bpf *bpf)
{
    if (bpf)
        sampler__destroy(bpf->sampler);
    free(bpf);
}

int sprof_bpf_attach(const struct sprof_bpf *bpf, int event_fd, unsigned jobs)
{
    int program_fd = bpf_program__fd(program_for(bpf->sampler, jobs));
    return ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, program_fd) == 0 ? 0 : errno;
}

int sprof_bpf_set_output(const struct sprof_bpf *bpf, int cpu, int event_fd)
{
    return -bpf_map_update_elem(bpf_map__fd(bpf->sampler->maps.outputs), &cpu, &event_fd, BPF_ANY);
}

int sprof_bpf_set_probe_output(const struct sprof_bpf *bpf, uint32_t event, int cpu, int event_fd)
{
    uint32_t index = event * bpf->sampler->bss->cpu_count + (uint32_t)cpu;
    return -bpf_map_update_elem(bpf_map__fd(bpf->sampler->maps.probe_outputs), &index, &event_fd,
                                BPF_ANY);
}

int sprof_bpf_probe_fd(const struct sprof_bpf *bpf)
{
    return bpf_program__fd(bpf->sampler->progs.probe);
}

int sprof_bpf_link_probe(int program_fd, int uprobe_fd, uint32_t event)
{
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = event);
    return bpf_link_create(program_fd, uprobe_fd, BPF_PERF_EVENT, &options);
}

struct sprof_probe_state *sprof_bpf_probe(const struct sprof_bpf *bpf, uint32_t event)
{
    return &bpf->sampler->bss->probes[event];
}

void sprof_bpf_stop_probes(const struct sprof_bpf *bpf)
{
    bpf->sampler->bss->probes_are_on = false;
}

int sprof_bpf_mark(const struct sprof_bpf *bpf, int pidfd, enum sprof_membership membership)
{
    uint32_t mark = membership;
    return -bpf_map_update_elem(bpf_map__fd(bpf->sampler->maps.marks), &pidfd, &mark, BPF_NOEXIST);
}

bool sprof_bpf_read_registers(const struct sprof_bpf *bpf, int32_t tid,
                              uint64_t registers[SPROF_PIECE_REGISTERS])
{
    union bpf_iter_link_info thread = {.task.tid = (uint32_t)tid};
    const struct bpf_link_create_opts options = {
        .sz = sizeof(options), .iter_info = &thread, .iter_info_len = sizeof(thread)};
    int link_fd = bpf_link_create(bpf_program__fd(bpf->sampler->progs.read_registers), 0,
                                  BPF_TRACE_ITER, &options);
    if (link_fd < 0)
        return false;
    int fd = bpf_iter_create(link_fd);
    close(link_fd);
    if (fd < 0)
        return false;
    size_t size = SPROF_PIECE_REGISTERS * sizeof(*registers);
    bool is_read = read(fd, registers, size) == (ssize_t)size;
    close(fd);
    return is_read;
}

void sprof_bpf_limit_copies(struct sprof_bpf *bpf, uint32_t limit, uint32_t blind_limit)
{
    bpf->sampler->bss->copy_limit = limit;
    bpf->sampler->bss->blind_copy_limit = blind_limit;
}
