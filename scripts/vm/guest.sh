# Builds for the arm64 guest and boots it. Source scripts/lib/common.sh first.
# shellcheck shell=bash

guest_build=${root:?}/build-vm
guest_downloads=$(realpath --canonicalize-missing "${SPROF_VM_DOWNLOADS:-$guest_build/downloads}")
guest_sysroot=$guest_downloads/sysroot
guest_time_limit_s=720

# -O1 without debug information halves the build, and the guest still runs fast enough.
configure_guest() {
    install_packages build vm &&
        "$root/scripts/vm/fetch" "$guest_downloads" &&
        configure "$guest_build" "-DCMAKE_TOOLCHAIN_FILE=$root/cmake/arm64-toolchain.cmake" \
            "-DCMAKE_SYSROOT=$guest_sysroot" -DSPROF_GUEST_TESTS=ON -DSPROF_WERROR=ON \
            -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE=-O1
}

# add_libraries IMAGE FILE...: copies all the shared libraries that the files load.
add_libraries() {
    local image=$1 name path
    shift
    for name in $(readelf --dynamic "$@" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u); do
        [[ ! -e $image/lib/$name ]] || continue
        path=$(find "$guest_sysroot"/{,usr/}lib -name "$name" -print -quit)
        cp --dereference "${path:-$name}" "$image/lib/$name"
        add_libraries "$image" "$path"
    done
}

# make_image IMAGE PROGRAM...: programs and workloads' sources keep their paths, which the suites
# and the debug information name.
make_image() {
    local image=$1
    shift
    mkdir -p "$image"/{bin,dev,lib,proc,sys,tmp}
    cp "$root/scripts/vm/init" "$image/"
    cp "$(find "$guest_sysroot" -type f -path '*/bin/busybox' -print -quit)" "$image/bin/"
    cp --parents --recursive "$@" "$root"/tests/{,guest/}workloads "$image"
    ln --symbolic "$guest_build/sprof" "$image/bin/"
    add_libraries "$image" "$@"
    chmod -R a+rX "$image"
}

# boot exact|smp IMAGE JOB: fails unless the shell commands in JOB succeed in time.
boot() {
    local image=$2
    # Every feature, to sign return addresses, under the Neoverse N1's id, which libpfm4 knows.
    local machine=(-machine virt -cpu "max,pauth-impdef=on,sve=off,sme=off,midr=0x414fd0c1")
    case $1 in
    # Two cycles an instruction, so that a test can tell the two events apart.
    exact) machine+=(-smp 1 -icount "shift=1,sleep=off") ;;
    smp) machine+=(-smp 4) ;;
    esac
    printf '%s\n' "$3" >"$image/job"
    (cd "$image" && find . -print0 | cpio --quiet --null -o -H newc -R 0:0) >"$image.cpio" || return
    timeout --verbose --foreground "$guest_time_limit_s" qemu-system-aarch64 "${machine[@]}" \
        -accel tcg -m 1024 -nodefaults -display none -serial stdio -no-reboot \
        -kernel "$guest_downloads/kernel" -initrd "$image.cpio" \
        -append "console=ttyAMA0 quiet panic=-1 cryptomgr.notests" </dev/null |
        sed --unbuffered 's/\r$//' | tee "$image.log" &&
        grep -q 'guest: exit status 0$' "$image.log"
}
