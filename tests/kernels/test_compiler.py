"""What ecosim assumes about numba's cache."""

import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from ecosim.kernels import kernel

@kernel
def doubled(values):
    return 2 * values

print(doubled(np.arange(3.0)).tolist(), len(doubled.stats.cache_hits), "numba.np.arraymath" in sys.modules)
print(kernel(eval("lambda values: doubled(values).sum()"))(np.arange(3.0)))
"""


def test_a_cached_kernel_runs_without_loading_the_compiler_and_can_be_compiled_against(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    first, second = (subprocess.check_output([sys.executable, script], text=True).splitlines() for _ in range(2))
    assert first == ["[0.0, 2.0, 4.0] 0 True", "6.0"]
    assert second == ["[0.0, 2.0, 4.0] 1 False", "6.0"]
