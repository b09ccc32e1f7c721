# shellcheck shell=bash
# Set-up that the other scripts share. Whatever is missing is installed: Debian packages with apt,
# and the rest under .deps/.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/.deps
cd "$root"

build_packages=(gcc g++ meson ninja-build pkg-config python3-venv uthash-dev libjansson-dev
    libdw-dev libelf-dev libzstd-dev liblz4-dev libminizip-dev libsimdjson-dev)
test_packages=(libcmocka-dev libboost-thread-dev libboost-mpi-dev openmpi-bin libopenmpi-dev
    mpich libmpich-dev bubblewrap procps libjemalloc2 chromium man-db zsh libpython3.11-testsuite)

apt_get() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

# logged FILE COMMAND...: shows the output only if the command fails.
logged() {
    "${@:2}" >"$1" 2>&1 || { cat "$1" && return 1; }
}

install_packages() {
    local missing=() package
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    apt_get update
    apt_get install --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_packages() {
    [[ -x $deps/venv/bin/pip ]] || /usr/bin/python3 -m venv "$deps/venv"
    "$deps/venv/bin/pip" install --quiet "$@"
}

# NVIDIA's wheels make a whole toolkit under .deps/cuda-N.
install_toolkit() {
    [[ -d $deps/cuda-13 ]] && return
    echo "Installing the CUDA 13 compiler and headers under .deps/"
    install_python_packages --target "$deps/wheels-13" --upgrade \
        nvidia-{cuda-{nvcc,crt,runtime,cupti,cccl},nvvm}=='13.0.*'
    ln -s wheels-13/nvidia/cu13 "$deps/cuda-13"
}

find_toolkit() {
    PATH=$PATH:/usr/local/cuda/bin:$deps/cuda-13/bin
    command -v nvcc >/dev/null || install_toolkit
}

# Only cuda-gdb brings cudadebugger.h, and there is no wheel of it. Without it there is no --names.
find_debugger_header() {
    local folder=$deps/conda/targets/$HOSTTYPE-linux/include
    if [[ ! -d $deps/conda ]] && command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --no-deps --prefix "$deps/conda" --channel conda-forge \
            cuda-gdb=13.1 cuda-cuobjdump=13.1 >/dev/null
    fi
    PATH=$PATH:$deps/conda/bin
    [[ -d $folder ]] || folder=
    debugger_option=-Ddebugger_include=$folder
}

# Python's frames are read by offsets that differ in each version, and in free-threaded builds.
install_pythons() {
    command -v micromamba >/dev/null || return 0
    for version in 3.{13,14}t; do
        [[ -d $deps/python-$version ]] || micromamba create --quiet --yes --channel conda-forge \
            --prefix "$deps/python-$version" "python=${version%t}.*=*t" >/dev/null
    done
    for version in 3.{9..15}; do
        [[ -d $deps/python-$version ]] || micromamba create --quiet --yes --channel conda-forge \
            --prefix "$deps/python-$version" "python=$version" pip >/dev/null
        "$deps/python-$version/bin/python" -c 'import greenlet' 2>/dev/null ||
            "$deps/python-$version/bin/python" -m pip install --quiet greenlet=='3.*'
    done
}

# The call table and the fatbin reader are tested against these, whichever toolkit builds them.
install_latest_headers() {
    [[ -d $deps/latest-cuda/nvidia/cu13/bin ]] || install_python_packages --no-deps --upgrade \
        --target "$deps/latest-cuda" nvidia-cuda-{runtime,nvcc}=='13.5.*'
}

has_gpu() {
    nvidia-smi -L 2>/dev/null | grep -q '^GPU'
}

gpu_architecture() {
    if has_gpu; then
        nvidia-smi --query-gpu=compute_cap --format=csv,noheader --id=0 | tr -d .
    else
        echo "${CTXTRACE_ARCHITECTURE:-90}"
    fi
}

# build FOLDER [MESON OPTION]...: builds, and installs into FOLDER/stage.
build() {
    local folder=$1 again=()
    shift
    [[ -f $folder/build.ninja ]] && again=(--reconfigure)
    mkdir -p "$folder"
    logged "$folder/setup.log" meson setup "${again[@]}" --prefix "$root/$folder/stage" "$@" "$folder"
    logged "$folder/compile.log" meson compile -C "$folder"
    meson install --quiet --no-rebuild -C "$folder" >/dev/null
}

build_product() {
    install_packages "${build_packages[@]}"
    find_toolkit
    find_debugger_header
    build build "$debugger_option"
}

build_with_tests() {
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    install_python_packages -r tests/requirements.txt
    find_toolkit
    find_debugger_header
    build build "$debugger_option" -Dnames="$([[ -v CI ]] && echo enabled || echo auto)" \
        -Dtests=true -Dgpu_architecture="$(gpu_architecture)" -Dwerror="${CI:-false}"
}
