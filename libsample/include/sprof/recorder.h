/* Samples a command or running processes into a recording.
 *
 *     new, start, step until `done`, finish, free
 *
 * The recorder installs no signal handler. SIGCHLD must not be ignored from start on. */
#ifndef SPROF_RECORDER_H
#define SPROF_RECORDER_H

#include <stddef.h>

#include "sprof/catalog.h"
#include "sprof/error.h"
#include "sprof/run.h"
#include "sprof/sample.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPROF_DEFAULT_FREQUENCY 999
#define SPROF_MAX_FREQUENCY INT64_MAX /* stands for the kernel's limit */
#define SPROF_WHOLE_STACK UINT32_MAX
#define SPROF_MAX_STACK_COPY 65528
#define SPROF_DEFAULT_STEP_SHARE 25
#define SPROF_MAX_STEP_SHARE 90
#define SPROF_MIN_ROTATE_MS 10
#define SPROF_MAX_LABELS 128
#define SPROF_EXIT_NOT_STARTED 127

enum sprof_unwind_method {
    SPROF_UNWIND_AUTO,  /* unwind tables, then frame pointers where those end */
    SPROF_UNWIND_DWARF, /* unwind tables alone */
    SPROF_UNWIND_FP,    /* frame pointers alone; no stack is copied */
    SPROF_UNWIND_LBR,   /* Intel's LBR in call-stack mode, in place of branch history */
};

enum sprof_branch_source {
    SPROF_BRANCHES_AUTO, /* the CPU's history, with every event that can carry it */
    SPROF_BRANCHES_NONE,
    SPROF_BRANCHES_LBR,  /* likewise, but the recording is refused if no event can */
    SPROF_BRANCHES_STEP, /* from single-stepping the command in bursts */
};

enum sprof_scope {
    SPROF_SCOPE_AUTO, /* CPUs where the BPF program loads and they suit, or threads are too many */
    SPROF_SCOPE_THREAD, /* events on each of the target's threads */
    SPROF_SCOPE_CPU,    /* events on each CPU, of which the target's samples are kept */
};

/* The run's property that says which it was: "thread" or "cpu". */
#define SPROF_PROPERTY_SCOPE "scope"
/* "bpf" when sprof's BPF program copied the stacks, "none" when nothing did, and otherwise absent.
 */
#define SPROF_PROPERTY_STACK_COPY "stack-copy"
/* In bytes, where the user chose the size of the copy. */
#define SPROF_PROPERTY_STACK_SIZE "stack-size"

/* Takes the samples in place of a file, on the thread that steps the recorder, which it must not
 * hold up. */
struct sprof_record_listener {
    struct sprof_sink sink;
    /* Gets the sink's context, and the catalog that the samples since its last call refer to: about
     * ten times a second, before each reset of the catalog, and at the finish. */
    bool (*end_batch)(void *context, const struct sprof_catalog *catalog,
                      const struct sprof_run *run, struct sprof_error *error);
};

#define SPROF_MAX_ENTRIES 16

/* The offsets in a file at which one function is entered: its own start, and its clones'. */
struct sprof_entry_points {
    size_t count;
    uint64_t offsets[SPROF_MAX_ENTRIES];
};

/* What the pointers refer to must outlive the recorder. */
struct sprof_record_options {
    size_t size; /* ignored */
    const char *output;
    uint64_t duration_ns; /* 0: no limit */

    /* The target is `ids`, or else the command. Beside ids, a command only sets how long the
     * recording lasts. */
    char *const *command; /* ends with NULL */
    const int32_t *ids;
    size_t id_count;
    bool ids_are_threads;
    enum sprof_scope scope;

    /* With any of these the target is a cgroup, or else every process, and a command only sets
     * how long the recording lasts. */
    bool all_processes;
    const char *cgroup; /* its folder, or its path as in /proc/PID/cgroup */
    const char *cpus;   /* such as "0-2,5"; NULL for all */

    const char *const *event_lists; /* each as -e takes it; none for the default */
    size_t event_list_count;
    uint64_t period; /* for events with no rate of their own; at most one of the two */
    uint64_t frequency;

    uint32_t max_callers; /* or SPROF_WHOLE_STACK */
    enum sprof_unwind_method unwind;
    uint32_t stack_copy_size; /* 0: enough for `max_callers` */

    enum sprof_branch_source branches;
    const char *branch_filter;   /* as -j takes it, and insisted on; NULL for all branches */
    uint32_t step_share_percent; /* of the time, spent in bursts; 0: the default */

    const char *const *labels; /* each KEY=VALUE, saved as the run's property label.KEY */
    size_t label_count;

    uint64_t rotate_ns; /* start a new file, `output`.TIME, this often; 0: one file */
    /* Limits on the finished files, of which the newest always stays. 0: none. */
    uint64_t keep_count;
    uint64_t keep_bytes;

    /* If not NULL, gets each finished file, on another thread and before it can be deleted. Returns
     * how many of the latest files it still needs; those stay until the recorder is freed, or a
     * later call lets them go. */
    uint32_t (*take_file)(void *context, const char *path);
    void *file_context;

    bool no_cache; /* keep no copies of binaries or kernel symbols under XDG_CACHE_HOME */

    const struct sprof_record_listener *listener; /* if not NULL, `output` is not used */

    /* For events of the form uprobe:BINARY:FUNCTION. It may add notes to the run. */
    bool (*find_entries)(const char *path, const char *function, struct sprof_entry_points *entries,
                         struct sprof_run *run, struct sprof_error *error);

    bool no_children; /* with `ids`: leave out the descendants that already run */

    bool wall; /* adds the event wall-clock, and cpu-clock if there is no such clock */

    /* Samples say which data was touched. If no named event can, the best that can is added, and
     * takes the default's place. */
    bool data;
};

/* Whether a probe, as -e takes it, names a function and this user may set it. Nothing is set, and
 * `options` needs only `find_entries`. `run` gets the notes. */
bool sprof_can_probe(const char *name, struct sprof_record_options options, struct sprof_run *run,
                     struct sprof_error *refusal);

struct sprof_record_progress {
    bool done; /* the target has ended, or the duration is over */
    uint64_t elapsed_ns;
    uint64_t samples;
    uint64_t lost;
    uint64_t bytes;
    const char *trouble; /* why samples cannot be written now, or NULL; valid until the next step */
};

struct sprof_recorder;

/* False when the options make no sense, whatever the machine allows. */
bool sprof_record_options_check(const struct sprof_record_options *options,
                                struct sprof_error *error);

/* Forks the command, if any, and holds it before its exec. So it inherits signal settings, limits
 * and descriptors as they are now, and the caller may change its own afterwards. */
struct sprof_recorder *sprof_recorder_new(const struct sprof_record_options *options,
                                          struct sprof_error *error);

/* Opens the events and the file, and lets the command run. Raises this process's soft limit on
 * descriptors. A failure leaves no file. */
bool sprof_recorder_start(struct sprof_recorder *recorder, struct sprof_error *error);

/* Waits for samples, for a third of a second at most or until `wake_fd` (-1: none) is readable,
 * and records them. A thread does the writing. With rotation, a write that fails is no error: the
 * samples are counted as dropped, and a new file is tried every second. */
bool sprof_recorder_step(struct sprof_recorder *recorder, int wake_fd, struct sprof_error *error);

/* Has the file say that the user stopped the recording, even if it is `done`: a signal from the
 * terminal ends the command too. A finish before `done` says so anyway. */
void sprof_recorder_interrupt(struct sprof_recorder *recorder);

/* Stops sampling and completes the file, however long its output stalls. The target runs on. */
bool sprof_recorder_finish(struct sprof_recorder *recorder, struct sprof_error *error);

/* Stops sampling after a failed step, and leaves the file as it is. */
void sprof_recorder_abandon(struct sprof_recorder *recorder);

struct sprof_record_progress sprof_recorder_progress(const struct sprof_recorder *recorder);

/* Its notes say what differs from what was asked for. */
const struct sprof_run *sprof_recorder_run(const struct sprof_recorder *recorder);

/* The command's process, which stays the caller's child to wait for. 0 when there is none. */
int32_t sprof_recorder_command_pid(const struct sprof_recorder *recorder);

/* True when the start failed because the command could not be executed. */
bool sprof_recorder_exec_failed(const struct sprof_recorder *recorder);

/* A command that is still held ends without having run. */
void sprof_recorder_free(struct sprof_recorder *recorder);

#ifdef __cplusplus
}
#endif

#endif
