"""Playing a sequence to contenders, frame by frame in turn, and keeping what they answer."""

from array import array
from collections.abc import Callable, Mapping

import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.evaluation.contenders import Answer, Contender
from adnet_ros.evaluation.sequences import OpenSequence, never_started
from adnet_ros.io.box_files import ABSENT
from adnet_ros.io.frames import Frame
from adnet_ros.io.stamps import SECOND

# One record for each frame from the run's start.
RUN = np.dtype(
    [
        ("frame", float),
        ("time", float),  # seconds since the first frame that was played
        ("box", float, 4),
        ("confidence", float),
        ("state", float),
        ("steps", float),
        ("seconds", float),
        ("fresh", float),
        ("labelled", float),
        ("truth", float, 4),
    ]
)

Watcher = Callable[[Frame, Answer, Array | None], None]


def replay(
    sequence: OpenSequence, contenders: Mapping[str, Contender], watch: Watcher | None = None
) -> dict[str, Array]:
    values = {name: array("d") for name in contenders}
    origin = None
    for frame, label in sequence.labelled_frames():
        origin = frame.received if origin is None else origin
        for name, contender in contenders.items():
            answer = contender(frame)
            if answer is None:
                continue
            track = answer.track
            values[name].extend((frame.index, (frame.received - origin) / SECOND, *track.box))
            values[name].extend((track.confidence, track.state.value, len(track.actions)))
            values[name].extend((answer.seconds, answer.is_fresh, label is not None))
            values[name].extend(ABSENT if label is None else label)
            if watch:
                watch(frame, answer, label)
    if not all(values.values()):
        raise never_started(sequence.source)
    return {name: np.frombuffer(flat, RUN) for name, flat in values.items()}
