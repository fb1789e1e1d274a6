# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
stacks=${ZESHIM_STACKS:-${XDG_CACHE_HOME:-$HOME/.cache}/zeshim-stacks}
build=${ZESHIM_BUILD_DIR:-$root/build}

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
    say "$@"
    exit 1
}

# Prints the comment at the top of the calling script.
usage() { sed -n -e '/^# shellcheck/q' -e '2,$s/^# \{0,1\}//p' "$0"; }

# configure DIR [CMAKE_ARGUMENT...]: a new folder gets Ninja and a unity build, which takes half the
# time from clean. A folder that is already configured keeps what it has.
configure() {
    local dir=$1 unity=()
    shift
    [[ -f $dir/CMakeCache.txt ]] || unity=(-DCMAKE_UNITY_BUILD=ON)
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$dir" --log-level=WARNING \
        -DZESHIM_STACKS="$stacks" "${unity[@]}" "$@" >/dev/null
}
