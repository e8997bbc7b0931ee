# The guest gets the programs in guest/workloads, and these builds of the host's.
file(GLOB workload_sources CONFIGURE_DEPENDS guest/workloads/*.c)
sprof_add_workload(tasks workloads/tasks.c)
sprof_add_workload(crowd workloads/crowd.c)
sprof_add_workload(rhythms workloads/rhythms.c)
sprof_add_workload(waits workloads/waits.c)
sprof_add_workload(prefork workloads/prefork.c)
sprof_add_workload(tallied workloads/tallied.c)
sprof_add_workload(fresh_pages workloads/fresh_pages.c)
sprof_add_workload(touches workloads/touches.c)
sprof_add_workload(deep_stack workloads/deep_stack.c -fomit-frame-pointer)
sprof_add_workload(hard_stacks workloads/hard_stacks.c -fomit-frame-pointer)

sprof_add_workload(hard_stacks_signed workloads/hard_stacks.c -mbranch-protection=standard)

# The other key, in leaves too.
sprof_add_workload(hard_stacks_b_key workloads/hard_stacks.c
    -mbranch-protection=pac-ret+leaf+b-key)

# Programs whose page faults are known by field.
set(fields ${CMAKE_CURRENT_SOURCE_DIR}/workloads/fields)
sprof_add_workload(faults_gcc "${fields}/faults.c;${fields}/pages.c")
function(sprof_add_clang_workload name)
    add_custom_command(OUTPUT ${WORKLOAD_DIR}/${name}
        COMMAND ${CMAKE_COMMAND} -E make_directory ${WORKLOAD_DIR}
        COMMAND clang --target=aarch64-linux-gnu -O2 -g -fno-rtti -fno-exceptions ${ARGN}
                -o ${WORKLOAD_DIR}/${name}
        DEPENDS ${ARGN} ${fields}/pages.h VERBATIM)
    add_custom_target(workload_${name} ALL DEPENDS ${WORKLOAD_DIR}/${name})
    add_dependencies(workloads workload_${name})
endfunction()
sprof_add_clang_workload(faults_clang ${fields}/faults.c ${fields}/pages.c)
sprof_add_clang_workload(faults_cxx ${fields}/faults.cc ${fields}/shapes.cc ${fields}/pages.c)
