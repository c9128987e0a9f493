"""A labelling pass: the tracker proposes a box every few frames, and the user decides."""

from collections.abc import Callable, Collection, Iterable

import numpy as np

from adnet_ros.core.boxes import Array, start_box
from adnet_ros.core.errors import InputError
from adnet_ros.evaluation.sequences import Starter
from adnet_ros.io.box_files import ABSENT, is_visible
from adnet_ros.io.frames import Frame
from adnet_ros.io.labels import LabelFile
from adnet_ros.tracker import State, Track, Tracker

# Shows a frame, a box and a prompt; returns a dragged box, or one of the keys, or "q".
Ask = Callable[[Frame, Array | None, str, Collection[str]], Array | str]


def label(
    frames: Iterable[Frame],
    every: int,
    tracker: Tracker,
    starter: Starter,
    ask: Ask,
    file: LabelFile,
) -> None:
    """Frames that already have a label are not asked about, so a pass resumes where it ended."""
    track: Track | None = None
    for position, frame in enumerate(frames):
        if track:
            track = tracker.update(frame.image)
        elif (first_box := starter(frame)) is not None:
            track = tracker.init(frame.image, first_box)
        box = file.at(frame)
        if box is None and position % every == 0:
            proposal = np.array(track.box) if track and track.state is not State.LOST else None
            answer = _decide(frame, proposal, ask)
            if isinstance(answer, str):
                if answer == "q":
                    return
                continue
            file.add(frame, box := answer)
            if box is proposal and track and track.state is State.TRACKING:
                continue
        if box is not None and is_visible(box):
            track = tracker.init(frame.image, box)


def _decide(frame: Frame, proposal: Array | None, ask: Ask) -> Array | str:
    keys = {"a": "absent", "s": "skip", "q": "quit"}
    if proposal is not None:
        keys = {"enter": "accept", **keys}
    hints = "  ".join(f"{key.capitalize()}: {meaning}" for key, meaning in keys.items())
    while True:
        answer = ask(frame, proposal, f"Drag a box  {hints}", keys)
        if isinstance(answer, str):
            meanings = {"a": ABSENT, "enter": proposal}
            meant = meanings.get(answer)
            return answer if meant is None else meant
        try:
            return start_box(answer, *frame.image.shape[1::-1])
        except InputError:
            continue  # too small, or off the picture: ask again
