from types import SimpleNamespace

from ecosim.cli import experiments


def test_runs_that_finish_together_do_not_promise_an_early_end(monkeypatch, capsys):
    clock = SimpleNamespace(monotonic=iter([0, 0, 60, 60, 120]).__next__)
    monkeypatch.setattr(experiments, "time", clock)
    with experiments._sweep_progress() as show:
        for done in (0, 1, 2, 3):
            show(done, 10)
    assert "2 of 10 runs (20%), about 0:04:00 remaining" in capsys.readouterr().err
