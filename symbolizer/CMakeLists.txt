# Generated when configuring, so that the linter finds the header without a build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/pprof.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/pprof.pb-c.c)
if(${CMAKE_CURRENT_SOURCE_DIR}/export/pprof.proto IS_NEWER_THAN ${generated})
    execute_process(COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} pprof.proto
                    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/export)
endif()
set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS -w)

include(export/html/embed.cmake)

sprof_glob_sources(sources)
add_library(sprof_symbolizer STATIC ${sources} ${generated})
target_include_directories(sprof_symbolizer SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(sprof_symbolizer PUBLIC include PRIVATE .)
target_link_libraries(sprof_symbolizer
    PUBLIC sprof_sample
    PRIVATE sprof_strict_flags sprof_support Threads::Threads
            PkgConfig::deflate PkgConfig::dw PkgConfig::jansson PkgConfig::lzma
            PkgConfig::xxhash PkgConfig::zstd
            PkgConfig::protobuf resolv ${DISASSEMBLER_LIBRARY} ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS} m)
