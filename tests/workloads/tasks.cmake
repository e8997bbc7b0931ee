# Two libraries of one size, so that the loader puts the second where the first was.
foreach(plugin first second)
    add_library(tasks_${plugin} MODULE workloads/tasks/plugin.c)
    target_compile_options(tasks_${plugin} PRIVATE -O2 -g -Wall -Wextra)
    set_target_properties(tasks_${plugin} PROPERTIES
        PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${WORKLOAD_DIR})
    add_dependencies(workload_tasks tasks_${plugin})
endforeach()
