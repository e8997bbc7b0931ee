find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(unwind REQUIRED IMPORTED_TARGET libunwind-generic)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# These ship no pkg-config file.
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(PFM_LIBRARY pfm REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

# Only the host's own code is disassembled.
if(SPROF_ARCH STREQUAL x86_64)
    find_library(DISASSEMBLER_LIBRARY Zydis REQUIRED)
else()
    find_library(DISASSEMBLER_LIBRARY capstone REQUIRED)
endif()

find_program(PROTOC_C protoc-c REQUIRED)
