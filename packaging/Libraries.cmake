# Whatever is installed here is promised for good, so only what an outside program needs is.
set(sample_headers catalog.h error.h reader.h recorder.h run.h sample.h)
set(symbolizer_headers input.h report.h resolver.h)
list(TRANSFORM sample_headers PREPEND ../libsample/include/sprof/)
list(TRANSFORM symbolizer_headers PREPEND ../symbolizer/include/sprof/)
install(FILES ${sample_headers} ${symbolizer_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/sprof)
install(FILES $<TARGET_FILE:sprof_sample> $<TARGET_FILE:sprof_symbolizer> $<TARGET_FILE:sprof_support>
        TYPE LIB)

# The libraries are static, so their users link what they link.
function(linker_flags_of result)
    set(flags "")
    foreach(target ${ARGN})
        list(APPEND flags -l${target})
    endforeach()
    foreach(target ${ARGN})
        get_target_property(libraries ${target} LINK_LIBRARIES)
        list(FILTER libraries EXCLUDE REGEX "^sprof_|^Threads::")
        foreach(library ${libraries})
            if(library MATCHES "^PkgConfig::(.*)")
                list(APPEND flags ${${CMAKE_MATCH_1}_LDFLAGS})
            else()
                string(REGEX REPLACE ".*/lib([^/.]+)\\.[^/]+$" "\\1" name ${library})
                list(APPEND flags -l${name})
            endif()
        endforeach()
    endforeach()
    list(REMOVE_DUPLICATES flags)
    list(JOIN flags " " flags)
    set(${result} ${flags} PARENT_SCOPE)
endfunction()

# Paths are relative to the installed files, so that the prefix can be moved or chosen later.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(install_pkg_config name description)
    linker_flags_of(linker_flags ${ARGN})
    configure_file(library.pc.in ${name}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(sprof-sample "Records and reads profiles" sprof_sample sprof_support)
install_pkg_config(sprof-symbolizer "Names and tabulates profiles"
                   sprof_symbolizer sprof_sample sprof_support)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(sprofConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES sprofConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/sprofConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/sprof)
