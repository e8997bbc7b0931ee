pkg_check_modules(check REQUIRED IMPORTED_TARGET check)
pkg_check_modules(unwind_ptrace REQUIRED IMPORTED_TARGET libunwind-ptrace)

option(SPROF_GUEST_TESTS "Build the suites in tests/guest in place of the others" OFF)

# Each file in workloads/ is a program with a known answer, built as users build theirs.
# A workload that needs more has a NAME.cmake beside it, which adjusts the target workload_NAME.
set(WORKLOAD_DIR ${CMAKE_CURRENT_BINARY_DIR}/workloads)
add_custom_target(workloads)
function(sprof_add_workload name source)
    add_executable(workload_${name} ${source})
    target_compile_definitions(workload_${name} PRIVATE _GNU_SOURCE)
    target_compile_options(workload_${name} PRIVATE -O2 -g -Wall -Wextra ${ARGN})
    target_link_libraries(workload_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(workload_${name} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${WORKLOAD_DIR})
    add_dependencies(workloads workload_${name})
endfunction()
if(SPROF_GUEST_TESTS)
    include(guest/workloads.cmake)
else()
    file(GLOB workload_sources CONFIGURE_DEPENDS workloads/*.c)
endif()
foreach(source ${workload_sources})
    get_filename_component(name ${source} NAME_WE)
    sprof_add_workload(${name} ${source})
    include(workloads/${name}.cmake OPTIONAL)
endforeach()

# Every C file that is neither a suite nor a workload is a helper that any suite may call.
sprof_glob_sources(helpers)
list(FILTER helpers EXCLUDE REGEX "/tests/((guest/)?workloads/|fuzz/libfuzzer|faults/preload)")
if(SPROF_GUEST_TESTS)
    list(FILTER helpers INCLUDE REGEX "/tests/(guest/|harness/|e2e/recorded|unwind/tracee)")
else()
    list(FILTER helpers EXCLUDE REGEX "/tests/guest/")
endif()
set(suites ${helpers})
list(FILTER suites INCLUDE REGEX "/test_[^/]*\\.c$")
list(REMOVE_ITEM helpers ${suites})

add_library(sprof_harness STATIC ${helpers})
target_include_directories(sprof_harness PUBLIC
    . ${PROJECT_SOURCE_DIR}/libsample ${PROJECT_SOURCE_DIR}/symbolizer)
target_compile_definitions(sprof_harness PUBLIC
    SPROF_PROGRAM="$<TARGET_FILE:sprof>"
    SPROF_WORKLOAD_DIR="${WORKLOAD_DIR}"
    SPROF_BUILD_DIR="${PROJECT_BINARY_DIR}"
    SPROF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(sprof_harness PUBLIC
    sprof_flags sprof_symbolizer sprof_support PkgConfig::check PkgConfig::jansson
    PkgConfig::unwind_ptrace m)

add_library(failing_allocator MODULE EXCLUDE_FROM_ALL faults/preload.c)
target_compile_definitions(failing_allocator PRIVATE _GNU_SOURCE)
set_target_properties(failing_allocator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${WORKLOAD_DIR})

# tests/FOLDER/test_NAME.c is the ctest test FOLDER.NAME and the target test_FOLDER_NAME.
foreach(source ${suites})
    string(REGEX REPLACE ".*/([^/]+)/test_([^/]+)\\.c$" "\\1.\\2" name ${source})
    string(REPLACE "." "_" target test_${name})
    add_executable(${target} ${source})
    target_link_libraries(${target} PRIVATE sprof_harness)
    if(SPROF_GUEST_TESTS)
        continue()
    endif()
    add_test(NAME ${name} COMMAND ${target})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
    if(source MATCHES "/tests/faults/")
        add_dependencies(${target} sprof failing_allocator)
    elseif(source MATCHES "/tests/push/")
        target_sources(${target} PRIVATE ../profiler/push/route.c)
        target_include_directories(${target} PRIVATE ../profiler)
        target_link_libraries(${target} PRIVATE PkgConfig::curl)
    elseif(source MATCHES "/tests/resolve/")
        add_dependencies(${target} workload_known_places)
    elseif(source MATCHES "/tests/e2e/")
        add_dependencies(${target} sprof sprof-push workloads)
    elseif(source MATCHES "/tests/(annotate|code|history)/")
        add_dependencies(${target} sprof workload_branchy)
    elseif(source MATCHES "/tests/unwind/")
        add_dependencies(${target} workloads)
    endif()
endforeach()

# scripts/fuzz sets this flag, which only clang has.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=fuzzer-no-link")
    add_executable(fuzzer fuzz/libfuzzer.c)
    target_link_libraries(fuzzer PRIVATE sprof_harness)
    # libFuzzer's main() comes first, and takes the place of the harness's.
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
