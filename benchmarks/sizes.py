"""Time the library over image sizes, target sizes, target counts and states.

Run from the checkout: python -m benchmarks.sizes
"""

import time

import cv2
import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.io.scene import SceneSource
from adnet_ros.tracker import MultiTracker

FRAMES = 120


def measure(name: str, images: list[Array], box: Array, targets: int = 1) -> None:
    tracker = MultiTracker(device="cpu")
    began = time.perf_counter()
    for _ in range(targets):
        tracker.add(images[0], box)
    ticks = [time.perf_counter()]
    for index in range(FRAMES):
        tracks = tracker.update(images[min(index + 1, len(images) - 1)])
        ticks.append(time.perf_counter())
    update_ms, init_ms = np.diff(ticks) * 1e3, (ticks[0] - began) * 1e3 / targets
    state = tracks[1].state.name
    print(f"| {name} | {init_ms:.0f} | {update_ms.mean():.1f} | {update_ms.max():.1f} | {state} |")


def main() -> None:
    cv2.setNumThreads(1)
    scene = SceneSource()
    images, box = [scene.render(index) for index in range(60)], scene.box(0)
    print("| Case | `init` (ms) | Mean `update` (ms) | Slowest (ms) | Last state |")
    for size in ((320, 240), (640, 480), (1920, 1080), (3840, 2160)):
        scaled = [cv2.resize(image, size) for image in images]
        measure(f"{size[0]}x{size[1]}", scaled, box * np.tile(np.divide(size, (640, 480)), 2))
    measure("A target that fills 4K", scaled, np.array([0, 0, *size]))
    x, y, width, height = box.astype(int)
    tiny = cv2.resize(
        images[0][y : y + height, x : x + width], (6, 6), interpolation=cv2.INTER_AREA
    )
    scaled[0][300:306, 3500:3506] = tiny
    measure("A 6x6 target in 4K", scaled[:1], np.array([3500, 300, 6, 6]))
    measure("640x480, lens covered", [images[0], np.zeros_like(images[0])], box)
    for targets in (8, 32):
        measure(f"640x480, {targets} targets", images, box, targets)


if __name__ == "__main__":
    main()
