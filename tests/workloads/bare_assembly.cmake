# Its caller finds its own frame through the frame pointer, which the assembly must give back.
target_compile_options(workload_bare_assembly PRIVATE -fno-omit-frame-pointer)
