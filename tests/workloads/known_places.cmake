# The same program from each compiler, linker and debug format, as known_places_VARIANT.
# Without a variant's tools it is left out, and the suite says so.
function(known_places_variant variant tools source)
    foreach(tool ${tools})
        find_program(TOOL_${tool} ${tool})
        if(NOT TOOL_${tool})
            return()
        endif()
    endforeach()
    list(GET tools 0 compiler)
    set(folder ${CMAKE_CURRENT_SOURCE_DIR}/workloads)
    set(program ${WORKLOAD_DIR}/known_places_${variant})
    # A path through ".." shows whether source paths are normalised.
    add_custom_command(OUTPUT ${program}
        COMMAND ${compiler} -D_GNU_SOURCE -O2 -g ${ARGN} -c ${folder}/../workloads/${source}
                -o ${program}.o
        COMMAND ${compiler} -O2 -g ${ARGN} ${program}.o -o ${program}
        DEPENDS ${folder}/${source} ${folder}/known_places.h
        WORKING_DIRECTORY ${WORKLOAD_DIR} VERBATIM)
    add_custom_target(workload_known_places_${variant} DEPENDS ${program})
    add_dependencies(workload_known_places workload_known_places_${variant})
endfunction()

file(MAKE_DIRECTORY ${WORKLOAD_DIR})
set(gc -ffunction-sections -Wl,--gc-sections)
set(clang_flags -Qunused-arguments)
known_places_variant(gcc gcc known_places.c -O3 -rdynamic -fno-toplevel-reorder -Wl,--build-id)
known_places_variant(gcc_parts gcc known_places.c -O3)
known_places_variant(gcc_dwarf4 gcc known_places.c -gdwarf-4 -fno-pie -no-pie)
known_places_variant(gcc_no_id gcc known_places.c -Wl,--build-id=none)
known_places_variant(gcc_static gcc known_places.c -static)
known_places_variant(gcc_lto gcc known_places.c -flto)
known_places_variant(gcc_gc gcc known_places.c ${gc})
known_places_variant(gcc_split gcc known_places.c -gsplit-dwarf)
known_places_variant(gcc_split4 gcc known_places.c -gsplit-dwarf -gdwarf-4)
known_places_variant(gcc_zlib gcc known_places.c -gz)
known_places_variant(gcc_ibt gcc known_places.c -Wl,-z,ibtplt)
known_places_variant(gcc_mold "gcc;mold" known_places.c -fuse-ld=mold ${gc})
known_places_variant(clang clang known_places.c ${clang_flags})
known_places_variant(clang_dwarf4 clang known_places.c ${clang_flags} -gdwarf-4 ${gc})
known_places_variant(clang_split clang known_places.c ${clang_flags} -gsplit-dwarf)
known_places_variant(clang_lld "clang;ld.lld" known_places.c ${clang_flags} -fuse-ld=lld ${gc})
known_places_variant(clang_lto "clang;ld.lld" known_places.c ${clang_flags} -fuse-ld=lld -flto)
known_places_variant(cxx g++ known_places_cxx.cc)
known_places_variant(cxx_lto g++ known_places_cxx.cc -flto)
