#!/bin/bash
# Checks format and lints every source file, or only the files given.
# Usage: lint.sh BUILD_DIR VENV [FILE...]; `make lint` prepares both folders.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$1 venv=$2
shift 2
if (($#)); then
    files=("$@")
else
    mapfile -t files < <(find .ci bench cli examples gimp include python scripts src tests -type f)
fi

status=0

# check PATTERN COMMAND...: runs the command on the files that match, and goes on if it fails.
check() {
    local pattern=$1 matches
    shift
    mapfile -t matches < <(printf '%s\n' "${files[@]}" | grep -E "$pattern")
    ((${#matches[@]})) || return 0
    echo "lint: ${1##*/} (${#matches[@]} files)"
    "$@" "${matches[@]}" || status=1
}

# Kernels, and code for other processors, have no compile command to be analysed with.
# shellcheck disable=SC2317 # called through check
clang-tidy-compiled() {
    for file in "$@"; do
        if grep -qF "/$file\"" "$build/compile_commands.json"; then echo "$file"; fi
    done | xargs -r -n 1 -P "$(nproc)" clang-tidy --quiet -p "$build" 2>&1 |
        sed '/^[0-9]* warnings\? generated\.$/d'
}

check '\.(c|h|cl|cu|cuh)$' clang-format --dry-run --Werror
check '\.c$' clang-tidy-compiled
check '\.pyi?$' "$venv/bin/ruff" check --quiet
check '\.pyi?$' "$venv/bin/ruff" format --quiet --force-exclude --diff
check '^(bench|examples|python|scripts)/.*\.pyi?$' "$venv/bin/mypy" --strict
check '\.sh$|^\.ci/run$' shellcheck
exit $status
