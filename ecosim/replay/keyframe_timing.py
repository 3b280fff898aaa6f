"""How often a recording gets a keyframe (to resume or fork from) and a restart (to seek from), in the window and
headless.

Both are called checkpoints: the places in a replay from which work can begin. Seeking decodes on from the last restart,
a frame that is coded from nothing. Resuming simulates on from the last keyframe, which holds the whole state. Both are
large, so they are written only now and then.
"""

from typing import NamedTuple

# A checkpoint is due once the frames since the last one are this many times its size, and the ticks are enough.
FRAMES_TO_CHECKPOINT_RATIO = 4
MIN_TICKS_APART, MIN_KEYFRAME_TICKS_APART = 256, 1_024
# It is due sooner if going on from the last one would be slow.
MAX_RESTART_TICKS, MAX_RESTART_BYTES = 4_096, 2**22
MAX_KEYFRAME_SECONDS = 10.0

# A user who watches a run may rewind at any moment, and should not have to wait.
WATCHED_RESTART_TICKS, WATCHED_KEYFRAME_SECONDS = 256, 0.25
# Even so, the run goes on for this many times as long as a keyframe took, before it gets the next.
RUN_TO_KEYFRAME_TIME_RATIO = 60

# How often to check whether one is due: if the run is watched or its frames are large, and otherwise. Large tables are
# sorted at multiples of the first, and a frame is then as large as a restart anyway.
FREQUENT_CHECK_TICKS, RARE_CHECK_TICKS = 32, 128


class Checkpoint(NamedTuple):
    """A checkpoint is a restart or a keyframe that has been written."""

    tick: int
    # Its own size in bytes.
    size: int
    # How many bytes of frames had been recorded by then, and how long the run had taken.
    frame_bytes: int
    seconds: float


def next_check(tick: int, *, frequent: bool) -> int:
    """The first tick after this one at which to check whether a checkpoint is due."""
    interval = FREQUENT_CHECK_TICKS if frequent else RARE_CHECK_TICKS
    return (tick // interval + 1) * interval


def is_restart_due(last: Checkpoint, tick: int, frame_bytes: int, *, watched: bool) -> bool:
    ticks, new_bytes = tick - last.tick, frame_bytes - last.frame_bytes
    if ticks >= (WATCHED_RESTART_TICKS if watched else MAX_RESTART_TICKS):
        return True
    is_outweighed = new_bytes >= FRAMES_TO_CHECKPOINT_RATIO * last.size
    return is_outweighed and (ticks >= MIN_TICKS_APART or new_bytes >= MAX_RESTART_BYTES)


def is_keyframe_due(
    last: Checkpoint, tick: int, frame_bytes: int, seconds: float, *, watched: bool, cost_seconds: float
) -> bool:
    """`seconds` is how long the run has taken so far, and `cost_seconds` how long the last keyframe took to make."""
    ticks, new_bytes, elapsed = tick - last.tick, frame_bytes - last.frame_bytes, seconds - last.seconds
    return (
        (watched and elapsed >= max(WATCHED_KEYFRAME_SECONDS, RUN_TO_KEYFRAME_TIME_RATIO * cost_seconds))
        or (ticks >= MIN_KEYFRAME_TICKS_APART and new_bytes >= FRAMES_TO_CHECKPOINT_RATIO * last.size)
        or (ticks >= MIN_TICKS_APART and elapsed >= MAX_KEYFRAME_SECONDS)
    )
