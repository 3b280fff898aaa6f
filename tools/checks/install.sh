#!/usr/bin/env bash
# Checks the committed tree as a newcomer gets it. It needs xvfb-run. Set PYTHON to try another interpreter.
#
#     tools/checks/install.sh [readme] [with_uv] [packages]
#
# readme: the README's two commands, as printed, in a fresh clone.
# with_uv: the README's install with uv, into a folder of its own. It needs uv.
# packages: a wheel runs every shipped world from an empty folder. It and an install from a git URL each open a window.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH DISPLAY WAYLAND_DISPLAY
PATH="$(dirname "$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')"):$PATH"
git clone -q "$project" "$work/clone"
python3 --version

readme() {
    cd "$work/clone"
    grep '^python3 -m venv' README.md >"$work/commands"
    [ "$(wc -l <"$work/commands")" = 2 ]
    bash -ex "$work/commands"
}

with_uv() {
    cd "$work/clone"
    UV_TOOL_DIR="$work/tools" UV_TOOL_BIN_DIR="$work/bin" bash -exc "$(grep '^uv tool install' README.md)"
    cd "$work"
    bin/ecosim forage --headless --ticks 50
}

packages() {
    python3 -m venv "$work/venv"
    local python="$work/venv/bin/python"
    "$python" -m pip wheel -q --no-deps -w "$work" "$work/clone"
    mkdir "$work/empty"
    cd "$work/empty"
    for source in "git+file://$work/clone" "$work"/ecosim-*.whl; do
        echo "== $source"
        "$python" -m pip uninstall -q -y ecosim 2>/dev/null
        "$python" -m pip install -q "$source"
        "$python" -m ecosim worlds/forage.toml --seed 1 --ticks 500
        xvfb-run -a "$python" -m ecosim worlds/forage.toml --seed 1 --ticks 120
    done
    for file in "$work"/clone/worlds/*.toml; do
        "$python" -m ecosim "$(basename "$file" .toml)" --headless --ticks 50 >/dev/null
        echo "ran $(basename "$file" .toml)"
    done
}

for part in ${*:-readme with_uv packages}; do
    "$part"
done
