/* Running targets, and the users who attach to them. */
#ifndef SPROF_TESTS_RECORDED_TARGETS_H
#define SPROF_TESTS_RECORDED_TARGETS_H

#include "e2e/recorded.h"

#define CROWD (WORKLOAD("crowd"))
/* What the thread "worker" of a crowd uses. */
#define WORKER_MS 200

/* For the end of a shell's command. A slow recorder makes fewer files in any fixed time. */
#define AWAIT_FILES(pattern, count)                                                                \
    "until set -- " pattern "; [ $# -ge " #count " ]; do sleep 0.02; done"

const char *id_text(pid_t id);

/* Starts a program, and waits until it says "ready". */
struct child start_target(const char *const argv[]);

/* Sends SIGUSR1, and waits for a good end. */
void run_target(struct child *target);

/* Waits for a good end, and reads sprof.data. */
const struct recorded *finish_recording(struct child *sprof);

/* Asserts status 1, one line that holds `cause`, and no recording. */
void assert_refusal(struct outcome outcome, const char *cause);

/* For start_program. The test must open its folder to all users. */
void become_nobody(void);

/* Both hold for this process and all that it starts, through a seccomp filter. Without BPF, sprof
 * does as for an ordinary user, and the kernel copies the stacks. */
void refuse_system_call(unsigned number, unsigned error_number);
void refuse_bpf(void);

#endif
