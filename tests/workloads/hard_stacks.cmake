# The same program, built in each way that changes how it is unwound.
target_compile_options(workload_hard_stacks PRIVATE -fomit-frame-pointer)
sprof_add_workload(hard_stacks_fp ${source} -fno-omit-frame-pointer)
sprof_add_workload(hard_stacks_static ${source})
target_link_options(workload_hard_stacks_static PRIVATE -static)
sprof_add_workload(hard_stacks_debug_frame ${source}
    -fno-asynchronous-unwind-tables -fno-unwind-tables)
target_link_options(workload_hard_stacks_debug_frame PRIVATE -gz)
sprof_add_workload(hard_stacks_no_cfi ${source}
    -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer)
sprof_add_workload(hard_stacks_lto ${source} -flto)
target_link_options(workload_hard_stacks_lto PRIVATE -flto)
sprof_add_workload(hard_stacks_stripped ${source})
target_link_options(workload_hard_stacks_stripped PRIVATE -s)
foreach(linker lld mold)
    sprof_add_workload(hard_stacks_${linker} ${source})
    target_link_options(workload_hard_stacks_${linker} PRIVATE -fuse-ld=${linker})
endforeach()
foreach(name bare bare_stripped)
    sprof_add_workload(hard_stacks_${name} ${source}
        -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer)
endforeach()
target_link_options(workload_hard_stacks_bare_stripped PRIVATE -s)
