import json
import os
import select
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass

import platformdirs
import pytest

from ecosim.cli import main
from ecosim.experiments.running.job import run_job
from tests.support.paths import ROOT


def pytest_runtest_setup(item):
    if (mark := item.get_closest_marker("posix")) and os.name != "posix":
        pytest.skip(f"needs POSIX: {mark.args[0]}")


@pytest.fixture(autouse=True, scope="session")
def no_compiling_ahead():
    """The tests keep every core busy, so further processes that compile would only repeat their work."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ecosim.ecs.systems.precompile.MAX_WORKERS", 0)
        yield


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current folder, with no display."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    if sys.platform != "linux":  # where there is a display whatever the variables say
        monkeypatch.setenv("SDL_VIDEODRIVER", "none")
        if pygame := sys.modules.get("pygame"):
            pygame.display.quit()  # an earlier test may have left its driver running, and a window would wait for ever
    return tmp_path


@pytest.fixture
def write(folder):
    def write(name, text):
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8", newline="")
        return name

    return write


@pytest.fixture
def cli(folder, capsys):
    """The command line, in this process."""

    def cli(*arguments):
        capsys.readouterr()
        return Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return cli


@pytest.fixture
def new_process(folder):
    """The command line, in a process of its own."""

    def new_process(*arguments, **environment):
        command = [sys.executable, "-m", "ecosim", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | environment, timeout=300)
        return Outcome(done.returncode, done.stdout, done.stderr)

    return new_process


@pytest.fixture
def no_processes(monkeypatch):
    """Do the runs in this process, which spares each sweep the second that a worker takes to start."""
    monkeypatch.setattr("ecosim.experiments.running.process_pool.ProcessPool.start_workers", lambda _, may_fork: None)
    monkeypatch.setattr(
        "ecosim.experiments.running.process_pool.ProcessPool.run_jobs", lambda _, jobs: ([run_job(job)] for job in jobs)
    )


@pytest.fixture
def public_data():
    """Other people's mazes and maps, which are kept beside the project and not in it."""
    data = ROOT.parent / "shared" / "data"
    if not data.is_dir():
        pytest.skip("the public mazes are not beside this checkout")
    return data


@pytest.fixture
def x_display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert select.select([server.stdout], [], [], 120)[0]
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


@pytest.fixture
def drafts(tmp_path_factory, monkeypatch):
    """Where drafts go, in place of the user's own folder."""
    state = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    monkeypatch.setattr(platformdirs, "user_state_path", lambda *_, **__: state / "ecosim")
    return state / "ecosim" / "drafts"
