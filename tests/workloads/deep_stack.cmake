# Frame pointers would make up for a copy that is too short.
target_compile_options(workload_deep_stack PRIVATE -fomit-frame-pointer)
