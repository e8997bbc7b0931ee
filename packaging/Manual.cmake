# The man pages are made from --help, so that options are described once.
find_program(HELP2MAN help2man)
if(CMAKE_CROSSCOMPILING OR SPROF_SANITIZE OR NOT HELP2MAN)
    message(STATUS "No man pages: they take help2man and a plain native build")
    return()
endif()

set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
add_custom_command(OUTPUT ${pages}/sprof.1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-manual $<TARGET_FILE:sprof> ${pages}
    DEPENDS sprof sprof-push make-manual VERBATIM)
add_custom_target(manual ALL DEPENDS ${pages}/sprof.1)
install(DIRECTORY ${pages} TYPE MAN)
