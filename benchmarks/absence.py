"""How honest the tracker is about a target that goes, and how soon it finds it again.

Run from the checkout: python -m benchmarks.absence CLIPS [--as-filmed] [--peers FOLDER]
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, centre, from_centre, iou
from adnet_ros.evaluation.contenders import Peer, SingleTracker
from adnet_ros.evaluation.layouts import find_sequences
from adnet_ros.evaluation.scores import FOUND_OVERLAP, WRONG_OVERLAP
from adnet_ros.evaluation.sequences import Selection
from adnet_ros.io.box_files import ABSENT, is_visible
from adnet_ros.tracker import State, Tracker

PERIOD, GONE = 90, range(30, 50)  # frames
MAX_FRAMES, FRAMES_TO_FIND = 261, 30
COVER = 1.4  # times the target's size
KINDS = ("cut away", "covered", "moved")

Clip = list[tuple[Array, Array]]  # images, with the truth


def clips_in(folder: Path, frames: int | None) -> Iterator[Clip]:
    for sequence in find_sequences(folder, Selection()):
        labelled = islice(sequence.open().labelled_frames(), frames)
        yield [(frame.image, box) for frame, box in labelled if box is not None]


def with_absences(clip: Clip, kind: str, elsewhere: Array) -> Clip:
    """Every 90 frames the target goes for 20, provided that 30 more follow.

    Cut away, the picture is another scene. Covered, a far part of the picture hides it. Moved, it
    is covered, and comes back with the picture rolled so that it lies at the far side.
    """
    size, changed, shift = np.array(clip[0][0].shape[1::-1]), [], np.zeros(2, int)
    for index, (image, box) in enumerate(clip):
        period = index - index % PERIOD
        has_room = period + GONE.stop + FRAMES_TO_FIND < len(clip)
        if kind == "moved" and index % PERIOD == GONE.stop:
            shift = _far_shift(
                np.array([box for _, box in clip[index : index + PERIOD]]), size, shift
            )
        is_gone = has_room and index % PERIOD in GONE
        if is_gone and kind == "cut away":
            image = cv2.resize(elsewhere, tuple(size))
        elif is_gone:
            image = _covered(image, box)
        if shift.any():
            image = np.roll(image, shift[::-1], (0, 1))
        changed.append((image, ABSENT if is_gone else box + np.append(shift, (0, 0))))
    return changed


def _covered(image: Array, box: Array) -> Array:
    cover = from_centre(centre(box), box[2:] * COVER)
    left, top, right, bottom = np.append(cover[:2], cover[:2] + cover[2:]).clip(0).astype(int)
    covered = image.copy()
    far_side = np.roll(image, np.array(image.shape[:2]) // 2, (0, 1))
    covered[top:bottom, left:right] = far_side[top:bottom, left:right]
    return covered


def _far_shift(boxes: Array, size: Array, present: Array) -> Array:
    """As far from the present shift as keeps all these boxes in the picture."""
    low = (-np.nanmin(boxes[:, :2], 0)).clip(max=0)
    high = (size - np.nanmax(boxes[:, :2] + boxes[:, 2:], 0)).clip(min=0)
    return (0.9 * np.where(present - low > high - present, low, high)).astype(int)


def count(tracker: SingleTracker, clip: Clip) -> Counter[str]:
    tracks = [tracker.init(*clip[0]), *(tracker.update(image) for image, _ in clip[1:])]
    truth = np.array([box for _, box in clip])
    overlap = np.nan_to_num(iou(np.array([track.box for track in tracks]), truth))
    tracking = np.array([track.state is State.TRACKING for track in tracks])
    visible, right = is_visible(truth), overlap > FOUND_OVERLAP
    returns = np.flatnonzero(visible[1:] & ~visible[:-1]) + 1
    return Counter(
        {
            "frames": len(clip),
            "wrong": (tracking & (overlap < WRONG_OVERLAP)).sum(),
            "absent": (~visible).sum(),
            "absent, tracking": (~visible & tracking).sum(),
            "right": right.sum(),
            "right, tracking": (right & tracking).sum(),
            "returns": len(returns),
            "found": sum((right & tracking)[at : at + FRAMES_TO_FIND].any() for at in returns),
        }
    )


def measure(
    trackers: dict[str, SingleTracker], folder: Path, as_filmed: bool
) -> dict[tuple[str, str], Counter[str]]:
    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    elsewhere = list(clips_in(folder, 1))[-1][0][0]
    for clip in clips_in(folder, None if as_filmed else MAX_FRAMES):
        for kind in ["as filmed"] if as_filmed else KINDS:
            changed = clip if as_filmed else with_absences(clip, kind, elsewhere)
            for name, tracker in trackers.items():
                totals[name, kind] += count(tracker, changed)
        elsewhere = clip[0][0]
    return totals


def print_totals(totals: dict[tuple[str, str], Counter[str]]) -> None:
    print(
        "| Tracker | Target | TRACKING while absent | Found again | TRACKING when right | Wrong |"
    )
    shares = [
        ("absent, tracking", "absent"),
        ("found", "returns"),
        ("right, tracking", "right"),
        ("wrong", "frames"),
    ]
    for (name, kind), total in sorted(totals.items()):
        cells = (f"{total[a] / max(total[b], 1):.1%} ({total[a]}/{total[b]})" for a, b in shares)
        print(f"| {name} | {kind} | {' | '.join(cells)} |")


def tracker_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--profile", action="append")
    parser.add_argument("--peers", type=Path, help="the folder with TrackerNano's models")
    return parser


def trackers_for(options: argparse.Namespace) -> dict[str, SingleTracker]:
    cv2.setNumThreads(1)
    trackers: dict[str, SingleTracker] = {n: Tracker(n) for n in options.profile or ["default"]}
    if options.peers:
        trackers["TrackerNano"] = Peer("TrackerNano", options.peers)
    return trackers


def main() -> None:
    parser = tracker_options(__doc__)
    parser.add_argument("--as-filmed", action="store_true", help="the clips have real absences")
    options = parser.parse_args()
    trackers = trackers_for(options)
    totals = measure(trackers, options.clips, options.as_filmed)
    for name in trackers if not options.as_filmed else ():
        totals[name, "all"] = sum((totals[name, kind] for kind in KINDS), Counter())
    print_totals(totals)


if __name__ == "__main__":
    main()
