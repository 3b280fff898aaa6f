import json
import os
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from ecosim.common.shell_quoting import command_line

EVERY_SHELL = ["plain", "my results", "Ann's (2)", "a&b|c;d", "świat", "size=[1, 2]", "name='x y'", "~#*@{}<>^", "50%"]
USUAL_SHELL = ["$HOME", "it's `$5`", "wow!", 'name="x"', "a\\\\b"]
SHELLS = {
    "sh": ["sh", "-c"],
    "powershell": ["powershell", "-NoProfile", "-Command"],
    "pwsh": ["pwsh", "-NoProfile", "-Command", "$PSNativeCommandArgumentPassing = 'Legacy';"],  # as in PowerShell 5.1
}


def received(shell, words, folder, monkeypatch):
    """The arguments that a program gets when the words are typed after its name. None is the system's own shell."""
    (folder / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))", encoding="utf-8")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    line = command_line(Path(sys.executable).name, "echo.py", *words)
    done = subprocess.run([*SHELLS[shell], line] if shell else line, shell=not shell, capture_output=True, check=True)
    return json.loads(done.stdout)


def test_a_command_has_double_quotes_and_forward_slashes_and_only_the_quotes_it_needs():
    words = "ecosim", "resume", PureWindowsPath(r"C:\My runs\a.ecosim"), "--from-tick", 5, "--out", Path("-x")
    assert command_line(*words) == 'ecosim resume "C:/My runs/a.ecosim" --from-tick 5 --out ./-x'


def test_sh_or_cmd_hands_on_each_word_as_it_was(folder, monkeypatch):
    assert received(None, EVERY_SHELL, folder, monkeypatch) == EVERY_SHELL


@pytest.mark.parametrize("shell", SHELLS)
def test_sh_and_powershell_also_hand_on_words_that_double_quotes_cannot_protect(shell, folder, monkeypatch):
    # Wine has a powershell.exe that does nothing.
    if not shutil.which(shell) or not subprocess.run([*SHELLS[shell], "echo 1"], capture_output=True).stdout:
        pytest.skip(f"needs {shell}")
    with monkeypatch.context() as patch:
        patch.setattr(
            "ecosim.common.shell_quoting.sys", SimpleNamespace(platform="linux" if shell == "sh" else "win32")
        )
        assert received(shell, EVERY_SHELL + USUAL_SHELL, folder, patch) == EVERY_SHELL + USUAL_SHELL
