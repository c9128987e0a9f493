"""The refiner's time by the number of boxes, its memory over many ids, and other objects.

Run from the checkout: python -m benchmarks.refiner MOT_SEQUENCE CLIPS
"""

import sys
import time
import tracemalloc
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, iou
from adnet_ros.evaluation.mot_sequences import find_mot_sequences, frames_with_rows
from adnet_ros.io.box_files import is_visible
from adnet_ros.io.mot import read_mot
from adnet_ros.refiner import Refiner
from adnet_ros.refiner.environment import laplace_samples
from benchmarks.absence import clips_in
from benchmarks.refiner_table import good_boxes

FRAMES, IDS = 30, 10_000

Frames = list[tuple[Array, Array]]


def times(refiner: Refiner, frames: Frames, count: int) -> str:
    rng, taken = np.random.default_rng(0), []
    for image, truths in frames:
        boxes = laplace_samples(np.resize(truths, (count, 4)), rng)
        began = time.process_time()
        refiner.refine(image, boxes, range(count))
        taken.append(1e3 * (time.process_time() - began))
    return f"{np.mean(taken):.1f} ({max(taken):.1f})"


def memory(refiner: Refiner, image: Array, truths: Array) -> list[int]:
    """Kilobytes held after each tenth of the ids."""
    tracemalloc.start()
    held = []
    for first in range(0, IDS, 50):
        refiner.refine(image, np.resize(truths, (50, 4)), range(first, first + 50))
        held.append(tracemalloc.get_traced_memory()[0] // 1000)
    tracemalloc.stop()
    return held[len(held) // 10 - 1 :: len(held) // 10]


def other_objects(refiner: Refiner, folder: Path) -> None:
    rng = np.random.default_rng(0)
    views = [view for clip in clips_in(folder, 200) for view in clip[::5] if is_visible(view[1])]
    for name, draw in (("Jittered", laplace_samples), ("Good", good_boxes)):
        overlaps = [
            iou(
                np.vstack([box, refiner.refine(image, box), refiner.refine(image, box, [1])]), truth
            )
            for image, truth in views
            for box in [draw(truth[None], rng)]
        ]
        text = "{}: mean IoU {:.3f}; refined {:.3f}; with ids {:.3f}"
        print(text.format(name, *np.mean(overlaps, axis=0)), f"({len(views)} boxes)")


def main(sequence_folder: Path, clips: Path) -> None:
    cv2.setNumThreads(1)
    (sequence,) = find_mot_sequences(sequence_folder)
    truth = read_mot(sequence.truth)
    labelled = islice(frames_with_rows(sequence.source(), truth), FRAMES)
    frames = [(frame.image, truth.boxes[rows]) for frame, rows in labelled]
    with TemporaryDirectory() as folder:
        (online := Path(folder, "online.yaml")).write_text("fine_tune_every: 10")
        print("| Boxes | Mean (slowest) ms | With fine-tuning |")
        for count in (1, 10, 50, 200):
            cells = (times(Refiner(profile), frames, count) for profile in ("default", online))
            print(f"| {count} | {' | '.join(cells)} |")
        print(f"kB held over {IDS} ids, with fine-tuning:", *memory(Refiner(online), *frames[0]))
    other_objects(Refiner(), clips)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
