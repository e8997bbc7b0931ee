option(SPROF_WERROR "Treat compiler warnings as errors" OFF)
set(SPROF_SANITIZE "" CACHE STRING "Sanitizers for sprof and its tests, such as address,undefined")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    set(SPROF_ARCH x86_64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(SPROF_ARCH arm64)
else()
    message(FATAL_ERROR "sprof supports x86-64 and arm64, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# Linked by everything except the workloads, whose code must look like a user's.
add_library(sprof_flags INTERFACE)
target_compile_definitions(sprof_flags INTERFACE _GNU_SOURCE SPROF_VERSION="${PROJECT_VERSION}")
target_compile_options(sprof_flags INTERFACE
    -Wall -Wextra -Wshadow -Wundef -Wvla -Wwrite-strings
    -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${SPROF_WERROR}>:-Werror>)
# Check's macros narrow their operands, so tests do without these two.
add_library(sprof_strict_flags INTERFACE)
target_link_libraries(sprof_strict_flags INTERFACE sprof_flags)
target_compile_options(sprof_strict_flags INTERFACE -Wconversion -Wformat=2)
if(SPROF_SANITIZE)
    target_compile_options(sprof_flags INTERFACE
        -fsanitize=${SPROF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
    target_link_options(sprof_flags INTERFACE -fsanitize=${SPROF_SANITIZE})
endif()

# Lists the C files below the current folder, less those named after the other architecture.
function(sprof_glob_sources result)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    set(foreign x86_64 arm64)
    list(REMOVE_ITEM foreign ${SPROF_ARCH})
    list(FILTER sources EXCLUDE REGEX "/arch_${foreign}\\.c$")
    set(${result} ${sources} PARENT_SCOPE)
endfunction()
