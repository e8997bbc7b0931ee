sprof_glob_sources(sources)
add_library(sprof_symbolizer STATIC ${sources})
target_include_directories(sprof_symbolizer PUBLIC include PRIVATE .)
target_link_libraries(sprof_symbolizer
    PUBLIC sprof_sample
    PRIVATE sprof_strict_flags sprof_support Threads::Threads
            PkgConfig::deflate PkgConfig::dw PkgConfig::jansson PkgConfig::xxhash PkgConfig::zstd
            ${DISASSEMBLER_LIBRARY} ${IBERTY_LIBRARY} m)
