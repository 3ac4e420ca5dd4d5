#!/bin/sh
# Installs the Debian or Ubuntu packages that the given groups lack: build, test, python,
# extension, gimp, aarch64, lint, fuzz, bench.
# Each need is probed the way it is used, so a dependency from another prefix counts as present
# and a machine that has everything needs neither the network nor root.
set -eu

missing=""

# need PACKAGES PROBE...
need() {
    packages=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $packages"
}

has_header() {
    echo "#include <$1>" | "${CC:-cc}" -E -
}

has_library() {
    PATH="$PATH:/sbin:/usr/sbin" ldconfig -p | grep -F "$1"
}

has_python_headers() {
    test -e "$("${PYTHON:-python3}" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
}

has_gimp_headers() {
    pkg-config --exists gimpui-3.0 || pkg-config --exists gimpui-2.0
}

has_aarch64_compiler() {
    echo "#include <stdio.h>" | aarch64-linux-gnu-gcc -E -
}

has_libfuzzer() {
    echo "int LLVMFuzzerTestOneInput(void) { return 0; }" |
        clang -fsanitize=fuzzer,address -x c -o /dev/null -
}

for group in "$@"; do
    case $group in
    build)
        need "gcc libc6-dev" has_header stdio.h
        need cmake command -v cmake
        need pkg-config command -v pkg-config
        need libsleef-dev pkg-config --exists sleef
        need libjpeg-dev pkg-config --exists libjpeg
        need libpng-dev pkg-config --exists libpng
        need libexpat1-dev pkg-config --exists expat
        need libdeflate-dev pkg-config --exists libdeflate
        need libisal-dev pkg-config --exists libisal
        need libtiff-dev pkg-config --exists libtiff-4
        need libwebp-dev pkg-config --exists libwebpmux
        need libheif-dev pkg-config --exists libheif
        need liblcms2-dev pkg-config --exists lcms2
        ;;
    test)
        need libcmocka-dev pkg-config --exists cmocka
        need time test -x /usr/bin/time
        case ${PIXFUSE_TEST_DEVICES:-cpu,opencl} in *opencl*)
            need opencl-c-headers has_header CL/cl.h
            need ocl-icd-libopencl1 has_library libOpenCL.so.1
            need pocl-opencl-icd has_library libpocl.so
            need oclgrind command -v oclgrind
            ;;
        esac
        ;;
    python)
        need python3-venv "${PYTHON:-python3}" -c "import ensurepip"
        ;;
    extension)
        need python3-dev has_python_headers
        ;;
    gimp)
        need gimp command -v gimp
        need libgimp2.0-dev has_gimp_headers
        ;;
    aarch64)
        need "gcc-aarch64-linux-gnu libc6-dev-arm64-cross" has_aarch64_compiler
        need qemu-user command -v qemu-aarch64
        ;;
    lint)
        need clang-format command -v clang-format
        need clang-tidy command -v clang-tidy
        need shellcheck command -v shellcheck
        ;;
    fuzz)
        need clang command -v clang
        need libclang-rt-dev has_libfuzzer
        ;;
    bench)
        need libzimg2 has_library libzimg.so.2
        need libvips42 has_library libvips.so.42
        need libvips-tools command -v vipsthumbnail
        need time test -x /usr/bin/time
        ;;
    *)
        echo "$0: unknown group '$group'" >&2
        exit 2
        ;;
    esac
done

[ -n "$missing" ] || exit 0
if ! command -v apt-get >/dev/null; then
    echo "Install your system's equivalents of these Debian packages:$missing" >&2
    exit 1
fi

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

as_root apt-get update -qq
# After 1.15, libheif's codecs are packages of their own, some of which it only recommends.
case $missing in *libheif-dev*)
    for plugin in libheif-plugin-libde265 libheif-plugin-dav1d libheif-plugin-aomenc; do
        if apt-cache depends libheif1 | grep -qw "$plugin"; then missing="$missing $plugin"; fi
    done
    ;;
esac
if apt-cache show libgimp-3.0-dev >/dev/null 2>&1; then
    missing=$(echo "$missing" | sed s/libgimp2.0-dev/libgimp-3.0-dev/)
fi
echo "Installing:$missing"
# shellcheck disable=SC2086 # a list of words
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
