# The guest gets the programs in guest/workloads, and these builds of the host's.
file(GLOB workload_sources CONFIGURE_DEPENDS guest/workloads/*.c)
sprof_add_workload(tasks workloads/tasks.c)
sprof_add_workload(crowd workloads/crowd.c)
sprof_add_workload(rhythms workloads/rhythms.c)
sprof_add_workload(prefork workloads/prefork.c)
sprof_add_workload(tallied workloads/tallied.c)
sprof_add_workload(fresh_pages workloads/fresh_pages.c)
sprof_add_workload(deep_stack workloads/deep_stack.c -fomit-frame-pointer)
sprof_add_workload(hard_stacks workloads/hard_stacks.c -fomit-frame-pointer)

sprof_add_workload(hard_stacks_signed workloads/hard_stacks.c -mbranch-protection=standard)

# The other key, in leaves too.
sprof_add_workload(hard_stacks_b_key workloads/hard_stacks.c
    -mbranch-protection=pac-ret+leaf+b-key)
