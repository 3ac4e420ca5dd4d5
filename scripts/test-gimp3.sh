#!/bin/sh
# Builds and tests the plug-in for GIMP 3 in a Debian 13 root, which it makes once. Needs root.
# Usage: test-gimp3.sh ROOT [MIRROR]; by default, the Debian mirror that apt uses here.
set -eu
source=$(realpath "$(dirname "$0")/..")
root=$(realpath -m "${1:?usage: $0 ROOT [MIRROR]}")

if [ ! -e "$root/bootstrapped" ]; then
    # shellcheck disable=SC2016 # a field of apt's
    mirror=${2:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
    debootstrap --variant=minbase trixie "$root" "${mirror:?name a Debian mirror}"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"
    touch "$root/bootstrapped"
fi

# The mounts are private to this command, so none is left behind.
mkdir -p "$root/source"
# shellcheck disable=SC2016 # for the inner shell
unshare --mount sh -euc '
    mount --bind -o ro "$1" "$2/source"
    mount --rbind /dev "$2/dev"
    mount -t proc proc "$2/proc"
    mount --rbind /sys "$2/sys"
    exec chroot "$2" sh -eu' - "$source" "$root" <<'INSIDE'
if [ ! -e /installed ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        gcc make cmake libc6-dev pkg-config gimp libgimp-3.0-dev pocl-opencl-icd \
        ocl-icd-libopencl1 python3-numpy python3-pytest xvfb xdotool fonts-dejavu-core </dev/null
    touch /installed
fi
cd /source
cmake -S . -B /build --log-level=WARNING -DPIXFUSE_TOOLS=OFF -DPIXFUSE_WERROR=ON
cmake --build /build --parallel "$(nproc)" --target gimp_tests </dev/null
export PIXFUSE_BUILD=/build PIXFUSE_TEST_THOROUGH=1
python3 -m pytest -p no:cacheprovider tests/gimp </dev/null
INSIDE
