#!/usr/bin/env bash
# Installs the committed tree as a wheel and from a git URL, and runs each from an empty folder, with and without a
# display. It needs xvfb-run. Set PYTHON to try another interpreter.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH DISPLAY WAYLAND_DISPLAY

git clone -q "$project" "$work/clone"
"${PYTHON:-python3}" -m venv "$work/venv"
python="$work/venv/bin/python"
"$python" -m pip wheel -q --no-deps -w "$work" "$work/clone"
mkdir "$work/empty"
cd "$work/empty"

for source in "$work"/ecosim-*.whl "git+file://$work/clone"; do
    echo "== $source"
    "$python" -m pip install -q "$source"
    "$python" -m ecosim worlds/forage.toml --seed 1
    xvfb-run -a "$python" -m ecosim worlds/forage.toml --seed 1 --ticks 120
    "$python" -m pip uninstall -q -y ecosim
done
