include(Libraries.cmake)
include(Manual.cmake)

install(FILES completion/sprof.bash
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME sprof)
install(FILES completion/sprof.zsh
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _sprof)
install(PROGRAMS completion/words DESTINATION ${CMAKE_INSTALL_DATADIR}/sprof RENAME completion-words)

install(FILES ../README.md TYPE DOC)
install(DIRECTORY ../docs ../examples TYPE DOC)

# `cpack` in the build folder makes the .deb.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "sprof maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Samples programs with whole call stacks and without frame pointers,
and reports by function, line and basic block.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded only when DEBUGINFOD_URLS is set; and what `sprof push` verifies servers with.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdebuginfod1, ca-certificates")
# Needed only to link the static libraries.
file(STRINGS ../scripts/lib/packages-build.txt development_packages REGEX "^lib.*-dev$")
list(JOIN development_packages ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_SOURCE_DIR}/debian/preinst ${CMAKE_CURRENT_SOURCE_DIR}/debian/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_STRIP_FILES ON)
include(CPack)
