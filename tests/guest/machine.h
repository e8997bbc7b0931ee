/* The guest's cgroups and CPUs. */
#ifndef SPROF_TESTS_GUEST_MACHINE_H
#define SPROF_TESTS_GUEST_MACHINE_H

#include "guest/guest.h"

#define CGROUPS "/sys/fs/cgroup"

/* Emulation is slow, so samples are few and small. */
#define RECORD_CLOCK(...) SPROF("record", "-e", "cpu-clock", "-F", "250", __VA_ARGS__)

/* Makes the cgroup if need be. */
void move_to_cgroup(const char *folder, pid_t pid);

void set_online(int cpu, bool online);

/* The CPUs on which a thread has samples, one bit each. */
unsigned cpus_of(const struct recorded *recorded, const char *thread_name);

bool has_note(const struct recorded *recorded, const char *part);

/* A process outside the target, in a cgroup of its own. Its thread "spinner" works when it is run.
 */
struct child start_bystander(void);
void run_bystander(const struct child *bystander);

bool has_module(const struct recorded *recorded, const char *name);

/* For start_program: becomes nobody, with these capabilities, one bit each. */
void become_nobody_with(uint64_t capabilities);

#endif
