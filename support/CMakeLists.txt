sprof_glob_sources(sources)
add_library(sprof_support STATIC ${sources})
target_include_directories(sprof_support PUBLIC include)
target_link_libraries(sprof_support
    PUBLIC PkgConfig::elf
    PRIVATE sprof_strict_flags PkgConfig::dw PkgConfig::xxhash ${IBERTY_LIBRARY} ${UNISTRING_LIBRARY})
