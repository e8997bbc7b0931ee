sprof_glob_sources(sources)
add_library(sprof_sample STATIC ${sources})
target_include_directories(sprof_sample PUBLIC include PRIVATE .)
target_link_libraries(sprof_sample PRIVATE
    sprof_strict_flags sprof_support Threads::Threads
    PkgConfig::dw PkgConfig::unwind PkgConfig::xxhash PkgConfig::zstd ${PFM_LIBRARY} m)
if(SPROF_ARCH STREQUAL x86_64)
    target_link_libraries(sprof_sample PRIVATE ${DISASSEMBLER_LIBRARY})
endif()
