#!/usr/bin/env bash
# Runs the tests with Windows's Python and wheels, under Wine. Its arguments go to pytest.
#
#     tools/checks/wine.sh [tests/cli/test_commands.py -x]
#
# It needs Linux on x86-64, micromamba, uv, and Debian's wine, wine64 and binutils-mingw-w64-x86-64.
# Set ECOSIM_WINE to a folder to keep Python, the Wine prefix and the compiled kernels there for the next time.
set -euo pipefail
cd "$(dirname "$0")/../.."
if [ -z "${ECOSIM_WINE:-}" ]; then
    ECOSIM_WINE=$(mktemp -d)
    trap 'wineserver --wait; rm -rf "$ECOSIM_WINE"' EXIT
fi
work=$(realpath -m "$ECOSIM_WINE")
mkdir -p "$work"

windows_path() { echo "Z:${1//\//\\}"; }

unset DISPLAY WAYLAND_DISPLAY OPENBLAS_CORETYPE NUMBA_CACHE_DIR
export LC_ALL=C.UTF-8 WINEPREFIX="$work/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;mscoree=;mshtml="
WINEPATH="$(windows_path "$work/python");$(windows_path "$work/python/Library/bin")"
PYTHONPATH=$(windows_path "$PWD")
export WINEPATH PYTHONPATH

if [ ! -e "$work/ready" ]; then
    micromamba create -q -y -p "$work/python" --platform win-64 -c conda-forge python=3.11
    wineboot --init
    wine reg add 'HKCU\Software\Wine' /v Version /d win10 /f
    # Wine 8 lacks this library, which extensions written in Rust need.
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work/random.def"
    x86_64-w64-mingw32-as -o "$work/empty.o" /dev/null
    x86_64-w64-mingw32-ld --shared -e 0 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" \
        "$work/empty.o" "$work/random.def"
    touch "$work/ready"
fi
uv pip install -q --target "$work/python/Lib/site-packages" --python-platform x86_64-pc-windows-msvc \
    --python-version 3.11 -e ".[test]"
# Windows's clock moves in steps of 1/64 s and Wine's does not. Dask waits for ever for two readings that are equal.
echo 'import time; time.time = lambda: time.time_ns() // 15_625_000 / 64' \
    >"$work/python/Lib/site-packages/sitecustomize.py"

# Wine's Python can start only if its standard streams are pipes or devices.
wine "$work/python/python.exe" -m pytest -o cache_dir="$(windows_path "$work/pytest")" "$@" </dev/null 2>&1 | cat
