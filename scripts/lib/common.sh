# Shared by the scripts. Sourcing it sets `root` to the project's folder.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)

# install_packages GROUP...: installs what is missing from each packages-GROUP.txt.
install_packages() {
    "$root/scripts/lib/install-packages" "$@"
}

# quietly COMMAND...: shows the command's output only when it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# configure FOLDER [CMAKE_OPTION...]: a folder that is already configured keeps its generator.
configure() {
    CMAKE_GENERATOR=Ninja quietly cmake -S "$root" -B "$@"
}

# build FOLDER [TARGET...]
build() {
    local folder=$1
    shift
    cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}"
}

# Builds sprof and the examples in `release`, without the tests and what they depend on.
build_release() {
    release=$root/build-release
    echo "Building in $release" >&2
    configure "$release" -DBUILD_TESTING=OFF
    quietly build "$release"
}

# Prints the comment at the top of the running script.
print_usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}
