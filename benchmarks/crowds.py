"""Follow one person at a time through MOTChallenge footage, and on after they have left.

Run from the checkout: python -m benchmarks.crowds MOT [--peers FOLDER]
"""

from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np

from adnet_ros.core.boxes import iou
from adnet_ros.evaluation.mot_sequences import MotSequence, find_mot_sequences
from adnet_ros.io.box_files import ABSENT
from adnet_ros.io.mot import read_mot
from benchmarks.absence import Clip, count, print_totals, tracker_options, trackers_for

MAX_WIDTH = 960  # pixels: a sequence is held in memory
MIN_HEIGHT, MARGIN, MAX_OVERLAP = 60, 5, 0.15  # of a box that a user would mark
MIN_FRAMES, FRAMES_AFTER, MAX_FRAMES = 15, 120, 400


def people_in(sequence: MotSequence) -> Iterator[Clip]:
    """Each from the first frame that shows them large enough, whole and alone."""
    images, scale = [], 1.0
    for frame in sequence.source().frames():
        scale = min(1, MAX_WIDTH / frame.image.shape[1])
        images.append(cv2.resize(frame.image, None, None, scale, scale, cv2.INTER_AREA))
    truth = read_mot(sequence.truth)
    boxes, scored, by_frame = truth.boxes * scale, truth.scored(), truth.rows_by_frame()

    def can_start(row: int) -> bool:
        x, _, width, height = boxes[row]
        is_alone = (iou(boxes[by_frame[truth.frames[row]]], boxes[row]) > MAX_OVERLAP).sum() == 1
        is_whole = min(x, images[0].shape[1] - x - width) > MARGIN
        return is_alone and is_whole and height > MIN_HEIGHT

    for person in np.unique(truth.ids[scored]):
        rows = np.flatnonzero(truth.ids == person)
        path = np.tile(ABSENT, (len(images), 1))
        path[truth.frames[rows]] = boxes[rows]
        last = truth.frames[rows].max()
        first = min((truth.frames[row] for row in rows if can_start(row)), default=last)
        if last - first > MIN_FRAMES:
            yield list(zip(images, path, strict=True))[first : last + FRAMES_AFTER][:MAX_FRAMES]


def main() -> None:
    options = tracker_options(__doc__).parse_args()
    trackers = trackers_for(options)
    totals = {(name, "people"): Counter[str]() for name in trackers}
    for sequence in find_mot_sequences(options.clips):
        for clip in people_in(sequence):
            for name, tracker in trackers.items():
                totals[name, "people"] += count(tracker, clip) + Counter(people=1)
    print_totals(totals)
    print("People:", next(iter(totals.values()))["people"])


if __name__ == "__main__":
    main()
