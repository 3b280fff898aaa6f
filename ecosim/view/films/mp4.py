"""Encodes an MP4, one frame at a time: its frame rate, codec and quality, and the error if the `video` extra is
missing.
"""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import pygame

from ecosim.common.errors import InputError
from ecosim.common.shell_quoting import how_to_install

_FRAMES_PER_SECOND = 30


def write_mp4(file: BinaryIO, size: tuple[int, int], frames: Iterable[pygame.Surface]) -> None:
    try:
        import av
    except ImportError as error:
        raise InputError(
            f"An MP4 needs the package av, which is ecosim's `video` extra: {how_to_install('video')}. "
            "Or export a .gif instead."
        ) from error
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("h264", _FRAMES_PER_SECOND, {"crf": "23", "preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height = size
        codec.pix_fmt = "yuv420p"  # the only one that every player reads
        for frame in frames:
            pixels = np.frombuffer(pygame.image.tobytes(frame, "RGB"), np.uint8).reshape(size[1], size[0], 3)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
