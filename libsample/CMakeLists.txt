sprof_glob_sources(sources)
list(FILTER sources EXCLUDE REGEX "/bpf/(sampler\\.bpf|program|not_built)\\.c$")
add_library(sprof_sample STATIC ${sources})
target_include_directories(sprof_sample PUBLIC include PRIVATE .)
target_link_libraries(sprof_sample PRIVATE
    sprof_strict_flags sprof_support Threads::Threads
    PkgConfig::dw PkgConfig::unwind PkgConfig::xxhash PkgConfig::zstd ${PFM_LIBRARY} m)
if(SPROF_ARCH STREQUAL x86_64)
    target_link_libraries(sprof_sample PRIVATE ${DISASSEMBLER_LIBRARY})
endif()

if(SPROF_HAS_BPF)
    include(bpf/embed.cmake)
    target_sources(sprof_sample PRIVATE bpf/program.c)
    target_include_directories(sprof_sample SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(sprof_sample PRIVATE PkgConfig::bpf)
    # So that the stand-in is compiled and linted too.
    add_library(sprof_without_bpf OBJECT bpf/not_built.c)
    target_include_directories(sprof_without_bpf PRIVATE include .)
    target_link_libraries(sprof_without_bpf PRIVATE sprof_strict_flags)
else()
    target_sources(sprof_sample PRIVATE bpf/not_built.c)
endif()
