# Compiles the BPF program into a header. That happens when configuring, so that the linter finds the
# header without a build.
set(bpf_folder ${CMAKE_CURRENT_LIST_DIR})
set(bpf_header ${CMAKE_CURRENT_BINARY_DIR}/sampler.skeleton.h)
set(bpf_inputs ${bpf_folder}/sampler.bpf.c ${bpf_folder}/piece.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${bpf_inputs})

function(sprof_run_bpf_step)
    execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                    RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
        message(FATAL_ERROR "Cannot build the BPF program. -DSPROF_BPF=OFF leaves it out.")
    endif()
endfunction()

# For its own target, clang does not know where the system's headers are.
set(bpf_flags -target bpf -O2 -g -Wall -Werror -DSPROF_BPF_FOR_${SPROF_ARCH})
foreach(folder ${bpf_INCLUDEDIR} ${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE})
    list(APPEND bpf_flags -idirafter ${folder})
endforeach()
list(JOIN bpf_flags "\n" flags_for_lint)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/bpf-flags/compile_flags.txt "${flags_for_lint}\n")
sprof_run_bpf_step(${CLANG} ${bpf_flags} -c ${bpf_folder}/sampler.bpf.c -o sampler.debug.o)
# Linking drops the DWARF.
sprof_run_bpf_step(${BPFTOOL} gen object sampler.o sampler.debug.o)
sprof_run_bpf_step(${BPFTOOL} gen skeleton sampler.o name sampler OUTPUT_FILE ${bpf_header}.new)
configure_file(${bpf_header}.new ${bpf_header} COPYONLY)
