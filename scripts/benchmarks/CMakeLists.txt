# Built only when a benchmark asks. Loads that the benchmarks compile themselves are here for the linter.
file(GLOB loads CONFIGURE_DEPENDS loads/*.c)
foreach(source ${loads})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/libsample)
    target_link_libraries(${name} PRIVATE sprof_flags sprof_sample sprof_support Threads::Threads)
endforeach()
