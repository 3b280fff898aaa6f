#!/usr/bin/env bash
# Runs the tests with Python 3.11 and the oldest version that pyproject.toml allows of each dependency and extra.
# Its arguments go to pytest.
#
#     tools/checks/lower_bounds.sh [tests/cli/test_commands.py -x]
#
# It needs uv. Set ECOSIM_LOWEST to a folder to keep the compiled kernels and pytest's cache there for the next time.
set -euo pipefail
cd "$(dirname "$0")/../.."
if [ -z "${ECOSIM_LOWEST:-}" ]; then
    ECOSIM_LOWEST=$(mktemp -d)
    trap 'rm -rf "$ECOSIM_LOWEST"' EXIT
fi
work=$(realpath -m "$ECOSIM_LOWEST")
export NUMBA_CACHE_DIR="$work/kernels" VIRTUAL_ENV="$work/venv"

uv venv -q --clear --python 3.11 "$VIRTUAL_ENV"
uv pip install -q --resolution lowest-direct -r pyproject.toml --all-extras
uv pip install -q --no-deps -e .
# One dependency may need a later version of another than our bound says, which would leave that bound untested.
"$VIRTUAL_ENV/bin/python" - <<'PYTHON'
import sys
from importlib.metadata import requires, version

from packaging.requirements import Requirement
from packaging.version import Version

untested = [
    f"{needed}, but {version(needed.name)} is the oldest that can be installed"
    for needed in map(Requirement, requires("ecosim"))
    if Version(version(needed.name)) not in [Version(s.version) for s in needed.specifier if s.operator in (">=", "==")]
]
sys.exit("\n".join(untested) or 0)
PYTHON
"$VIRTUAL_ENV/bin/python" -m pytest -o cache_dir="$work/pytest" "$@"
