file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} commands/*.c)
list(TRANSFORM commands REPLACE "commands/(.*)\\.c" "COMMAND(\\1)\n")
list(JOIN commands "" command_list)
file(CONFIGURE OUTPUT command_list.h CONTENT "${command_list}")

sprof_glob_sources(sources)
file(GLOB push_sources CONFIGURE_DEPENDS push/*.c)
list(REMOVE_ITEM sources ${push_sources})
add_executable(sprof ${sources})
target_include_directories(sprof PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sprof PRIVATE sprof_strict_flags sprof_support sprof_sample sprof_symbolizer)
set_target_properties(sprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The self-test finds its workload by exported names, which a stripped program keeps.
target_link_options(sprof PRIVATE -rdynamic)
target_link_libraries(sprof PRIVATE PkgConfig::jansson PkgConfig::ncurses Threads::Threads)

add_executable(sprof-push ${push_sources} message.c progress.c)
target_include_directories(sprof-push PRIVATE .)
target_link_libraries(sprof-push PRIVATE
    sprof_strict_flags sprof_support sprof_symbolizer PkgConfig::curl Threads::Threads)
set_target_properties(sprof-push PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS sprof sprof-push)
