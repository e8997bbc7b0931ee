# Built as users build their programs: -O2 -g, with no frame pointers and no help for the profiler.
foreach(name chase chase-prefetch)
    add_executable(${name} chase.c)
    target_compile_options(${name} PRIVATE -O2 -g -Wall -Wextra)
    target_link_libraries(${name} PRIVATE Threads::Threads)
endforeach()
target_compile_definitions(chase-prefetch PRIVATE PREFETCH)
