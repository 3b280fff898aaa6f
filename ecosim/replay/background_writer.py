"""Writes a recording on a thread of its own: how often it is flushed to disk, and so how much a crash can lose, and how
much may be queued.

The records are compressed on that thread too, so that the simulation need not wait.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

from ecosim.common.errors import RunError
from ecosim.replay import record_kinds
from ecosim.replay.container import Content
from ecosim.replay.metric_rows import MetricRows, blocks_of
from ecosim.replay.sinks import Sink
from ecosim.run.metrics import Sample

# The thread writes once this many bytes are queued, and in any case this often, even while the run is paused.
FLUSH_BYTES = 2**19
FLUSH_SECONDS = 0.8
# Past this many queued bytes, the simulation waits for the disk.
MAX_QUEUED_BYTES = 2**26


def _join_frames(contents: list[Content]) -> list[Content]:
    """Make one record of each run of frames that follow on from each other."""
    runs: list[list[Content]] = []
    for content in contents:
        if content[0] == record_kinds.FRAMES and runs and runs[-1][0][0] in (record_kinds.RESTART, record_kinds.FRAMES):
            runs[-1].append(content)
        else:
            runs.append([content])
    return [(run[0][0], run[0][1], run[-1][2], b"".join([content[3] for content in run])) for run in runs]


def _metric_records(blocks: Iterable[MetricRows]) -> list[Content]:
    filled = (block for block in blocks if len(block.rows))
    return [(record_kinds.METRICS, int(block.ticks[0]), int(block.ticks[-1]), block.to_bytes()) for block in filled]


class BackgroundWriter:
    """A background writer queues records and rows of metrics, and has a thread hand them to a sink.

    `before_flush` is called on either thread, to queue what else is ready. Once a write has failed, every later
    `flush` raises the same error.
    """

    def __init__(self, sink: Sink, before_flush: Callable[[], None]) -> None:
        self._sink, self._before_flush = sink, before_flush
        self._opening: list[Content] = []
        self._queue: deque[Content] = deque()
        self._samples: deque[Sample] = deque()
        self._queued_bytes = 0
        self._failure: RunError | None = None
        self._lock, self._wake, self._is_stopping = threading.Lock(), threading.Event(), False
        self._thread = threading.Thread(target=self._keep_flushing, daemon=True)

    def add(self, content: Content) -> None:
        self._queue.append(content)
        self._queued_bytes += len(content[3])

    def add_sample(self, sample: Sample) -> None:
        self._samples.append(sample)

    def end_opening(self, earlier_metrics: Iterable[MetricRows]) -> None:
        """Make what is queued the sink's first batch, with the metrics from before the recording after its header."""
        header, *others = self._queue
        self._opening = [header, *_metric_records(earlier_metrics), *others]
        self._queue.clear()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._wake.set()
        self._thread.join()

    def keep_up(self) -> None:
        """Wake the thread if much is queued, or wait for the disk if too much is. This raises if a write has failed."""
        if self._failure or self._queued_bytes > MAX_QUEUED_BYTES:
            self.flush()
        elif self._queued_bytes > FLUSH_BYTES:
            self._wake.set()

    def _keep_flushing(self) -> None:
        with suppress(RunError):  # `keep_up` raises it again, on the simulation's thread
            while not self._is_stopping:
                self._wake.wait(FLUSH_SECONDS)
                self._wake.clear()
                self.flush()

    def flush(self) -> None:
        with self._lock:
            if self._failure:
                raise self._failure
            self._before_flush()
            self._queued_bytes = 0
            contents = [self._queue.popleft() for _ in range(len(self._queue))]
            blocks = blocks_of([self._samples.popleft() for _ in range(len(self._samples))])
            try:
                if opening := self._opening:
                    self._opening = []
                    self._sink.append(opening)
                # Metrics go first, so that wherever the file is cut, no whole frame lacks its metrics.
                self._sink.append(_metric_records(blocks) + _join_frames(contents))
            except RunError as error:
                self._failure = error
                raise
