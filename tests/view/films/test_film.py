"""Exporting a recording."""

import sys

import av
import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence

from ecosim.common.errors import InputError
from ecosim.view import export
from ecosim.view.films.gif import write_gif
from ecosim.view.playback.playback import Playback
from ecosim.view.renderer import SceneRenderer
from tests.view.fake_runs import FakeRecording


def test_a_gif_shows_the_ticks_asked_for(tmp_path):
    fake, reports = FakeRecording(), []
    path = tmp_path / "pond.GIF"
    export(fake, path, first=200, last=235, every=10, width=320, progress=lambda *done: reports.append(done))
    assert fake.sought[-5:] == [200, 210, 220, 230, 235]
    assert reports == [(done, 5) for done in range(1, 6)]
    with Image.open(path) as film:
        assert (film.size, film.n_frames, film.info["loop"]) == ((320, 200), 5, 0)
    assert list(tmp_path.iterdir()) == [path]


def test_a_gif_is_true_to_its_frames_and_does_not_flicker(tmp_path):
    fake = FakeRecording()
    renderer, frames = SceneRenderer(Playback(fake), (800, 500), 0.8), []
    for fake.tick in (100, 110, 900):
        frames.append(renderer.draw().copy())
    with (tmp_path / "pond.gif").open("wb") as file:
        write_gif(file, frames[:2], frames)
    drawn = np.array([pygame.surfarray.array3d(frame).swapaxes(0, 1) for frame in frames], int)
    with Image.open(tmp_path / "pond.gif") as film:
        decoded = np.array([np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(film)], int)
    assert abs(decoded - drawn).mean() < 2
    assert abs(decoded - drawn).max() < 60
    unchanged = (drawn == drawn[0]).all(axis=(0, 3))
    assert (decoded == decoded[0])[:, unchanged].all()


def test_an_mp4_of_an_odd_width_plays(tmp_path):
    export(FakeRecording(), tmp_path / "pond.mp4", every=250, width=333)
    with av.open(tmp_path / "pond.mp4") as film:
        frames = [frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)]
    assert [frame.shape for frame in frames] == [(208, 332, 3)] * 5
    assert abs(frames[0].astype(int) - frames[-1]).max() > 100


@pytest.mark.parametrize("name", ["pond.gif", "pond.mp4"])
def test_a_long_film_is_thinned_and_giving_up_keeps_the_old_file(tmp_path, name):
    def give_up(done, total):
        assert 100 <= total <= 600
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        export(FakeRecording(last=10**9), tmp_path / name, width=160, progress=give_up)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("pond.avi", {}, r"\.gif or \.mp4"),
        ("pond.mp4", {}, "`video` extra"),
        ("missing/pond.gif", {}, "cannot be written"),
        ("pond.gif", {"first": 0}, "from 100 to 1100"),
        ("pond.gif", {"first": 500, "last": 400}, "500 to 400"),
        ("pond.gif", {"every": 0}, "at least 1"),
        ("pond.gif", {"width": 10**6}, "width"),
    ],
)
def test_bad_requests_leave_no_file(tmp_path, monkeypatch, name, options, message):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=message):
        export(FakeRecording(), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
