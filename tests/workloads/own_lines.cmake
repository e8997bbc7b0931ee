# A tail call would take the caller's line off the stack.
foreach(part sorting counting)
    set(part_source ${CMAKE_CURRENT_SOURCE_DIR}/workloads/own_lines/${part}/work.cc)
    set(part_object ${CMAKE_CURRENT_BINARY_DIR}/own_lines_${part}.o)
    add_custom_command(OUTPUT ${part_object} DEPENDS ${part_source} VERBATIM
        COMMAND g++ -O2 -g -fPIE -fno-optimize-sibling-calls -c ${part_source} -o ${part_object})
    target_sources(workload_own_lines PRIVATE ${part_object})
endforeach()
target_link_libraries(workload_own_lines PRIVATE stdc++)
