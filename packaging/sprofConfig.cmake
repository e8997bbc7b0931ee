# Defines the targets sprof::sample and sprof::symbolizer, from the pkg-config files beside it.
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)

function(_sprof_import library)
    set(outer_path "$ENV{PKG_CONFIG_PATH}")
    set(ENV{PKG_CONFIG_PATH} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../pkgconfig")
    pkg_check_modules(sprof_${library} REQUIRED QUIET IMPORTED_TARGET GLOBAL sprof-${library})
    set(ENV{PKG_CONFIG_PATH} "${outer_path}")
    add_library(sprof::${library} ALIAS PkgConfig::sprof_${library})
endfunction()

if(NOT TARGET sprof::sample)
    _sprof_import(sample)
    _sprof_import(symbolizer)
endif()
