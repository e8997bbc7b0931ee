# Stack probes would touch the pages that this leaves alone, and lazy binding needs a large frame.
target_compile_options(workload_side_stacks PRIVATE -fno-stack-clash-protection -fomit-frame-pointer)
target_link_options(workload_side_stacks PRIVATE -Wl,-z,now)
