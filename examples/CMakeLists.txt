# Built as users build their programs: -O2 -g, with no frame pointers and no help for the profiler.
foreach(name chase chase-prefetch shop)
    string(REPLACE "-prefetch" "" source ${name})
    add_executable(${name} ${source}.c)
    target_compile_options(${name} PRIVATE -O2 -g -Wall -Wextra)
    target_link_libraries(${name} PRIVATE Threads::Threads)
endforeach()
target_compile_definitions(chase-prefetch PRIVATE PREFETCH)

# embed/ is a project of its own. This target is never built, and shows it to the linter.
add_executable(hottest EXCLUDE_FROM_ALL embed/hottest.c)
target_link_libraries(hottest PRIVATE sprof_symbolizer)
