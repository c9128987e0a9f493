"""Time the commands on a 0.25 GB bag and a 2.5 GB one, beside the work that they must do.

Run from the checkout, with 3 GB free for temporary files:
PYTHONPATH=test python -m benchmarks.replay
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from support import image_records, write_bag

from adnet_ros.io.scene import SceneSource
from adnet_ros.io.sources import open_source
from adnet_ros.tracker import Tracker

# A child inherits its parent's peak memory, so a small process in between measures it.
MEASURE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], capture_output=True, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed_command(*arguments: str | Path) -> str:
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "adnet_ros.cli", *arguments]
    began = time.perf_counter()
    peak = int(subprocess.check_output(command))
    return f"{time.perf_counter() - began:.2f} s, {peak * 1024 / 1e6:.0f} MB"


def decode_and_update(bag: Path) -> float:
    tracker, frames = Tracker(), open_source(bag).frames()
    began = time.perf_counter()
    tracker.init(next(frames).image, SceneSource.box(0))
    for frame in frames:
        tracker.update(frame.image)
    return time.perf_counter() - began


def main() -> None:
    cv2.setNumThreads(1)
    scene = SceneSource()
    once = [record[2] for record in image_records(list(map(scene.render, range(scene.count))))]
    box = ["--box", ",".join(map(str, scene.box(0)))]
    print("adnet --help:", timed_command("--help"))
    for frames in (270, 2700):
        with tempfile.TemporaryDirectory() as folder:
            records = [("/image", at * 10**9 // 30, once[at % len(once)]) for at in range(frames)]
            bag, out = write_bag(Path(folder, "bag"), records), Path(folder, "out")
            print(f"{frames} frames; decoding and update: {decode_and_update(bag):.2f} s")
            print("  track, first frame only:", timed_command("track", bag, *box, "--end", "0"))
            print("  track:", timed_command("track", bag, *box, "--out", out.with_suffix(".csv")))
            print("  evaluate:", timed_command("evaluate", bag, *box, "--out", out))


if __name__ == "__main__":
    main()
