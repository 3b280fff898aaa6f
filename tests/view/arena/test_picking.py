"""Which entity a click means."""

import numpy as np
import pytest

from ecosim.protocols.scene import Look
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.entity_batch import entity_batches
from ecosim.view.arena.picking import pick
from tests.view.fake_runs import FOOD, ORGANISM, SingleFrame


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        ((10, 10), 1),
        ((9.9, 10), 1),  # on the food that it is eating
        ((10.5, 10), 2),  # within both, and nearer this one's centre
        ((20.7, 20), 3),  # beside a speck, on a wall
        ((28, 22), 11),
        ((5, 35.2), 12),
        ((40, 40), 21),
        ((45, 5), None),
    ],
)
def test_picking(point, expected):
    walls = {"position": [[20, 18], [0, 30]], "end": [[30, 24], [10, 40]], "box": [1, 0], "radius": [0, 0]}
    entities = {
        "organism": {"ids": [1, 2, 3, 4], "position": [[10, 10], [10.8, 10], [20, 20], [np.nan, 1]]},
        "wall": {"ids": [11, 12], **walls},
        "food": {"ids": [21, 22], "position": [[40, 40], [9.9, 10]]},
    }
    entities["organism"]["radius"] = [1, 1, 1e-4, 1]
    arrays = {name: {key: np.array(each) for key, each in columns.items()} for name, columns in entities.items()}
    single_frame, camera = (
        SingleFrame([Look("wall", "obstacle", "#777777", 0, False), FOOD, ORGANISM], arrays),
        Camera((50, 50)),
    )
    (x,), (y,) = camera.to_pixels(np.array([point], float))
    assert pick(entity_batches(single_frame.scene_info, single_frame.frame()), camera, (x, y), 10) == expected
