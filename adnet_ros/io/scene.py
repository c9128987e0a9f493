"""The built-in scene: a cat's face circles a table, changes size and passes behind a wall."""

from collections.abc import Generator
from functools import partial

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, from_centre
from adnet_ros.core.errors import needs_extra
from adnet_ros.io.frames import Entry, Frame, Source
from adnet_ros.io.stamps import SECOND

FRAMES = 360
WIDTH, HEIGHT = 640, 480
WALL_LEFT, WALL_RIGHT = 390, 490
TARGET_SIZE = np.array([84.0, 76.0])


def photographs() -> tuple[Array, Array, Array]:
    """A table, a cat's face and bricks."""
    with needs_extra("demo"):
        from skimage import data  # its photographs are in the public domain
    table, cat, bricks = (getattr(data, name)() for name in ("coffee", "chelsea", "brick"))
    tinted = (bricks[..., None] * (0.7, 0.8, 1.0)).astype(np.uint8)
    return table[..., ::-1], np.ascontiguousarray(cat[10:295, 85:400, ::-1]), tinted


def round_opacity(width: int, height: int) -> Array:
    rows, columns = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    return ((1.04 - np.hypot(rows, columns)) * 20).clip(0, 1).astype(np.float32)


class SceneSource(Source):
    name = "The built-in scene"
    count = FRAMES

    def __init__(self) -> None:
        table, self._face, bricks = photographs()
        self._table = cv2.resize(table, (WIDTH + 80, HEIGHT))
        self._wall = bricks[:HEIGHT, : WALL_RIGHT - WALL_LEFT]

    @staticmethod
    def box(index: int) -> Array:
        turn = 2 * np.pi * index / FRAMES
        middle = np.array([325 - 245 * np.cos(turn), 240 + 130 * np.sin(2 * turn)])
        return from_centre(middle, TARGET_SIZE * (1 + 0.3 * np.cos(turn))).round()

    @classmethod
    def visible_share(cls, index: int) -> float:
        x, _, width, _ = cls.box(index)
        return float(1 - max(0, min(x + width, WALL_RIGHT) - max(x, WALL_LEFT)) / width)

    def render(self, index: int) -> Array:
        pan = round(40 + 40 * np.sin(2 * np.pi * index / FRAMES))
        image: Array = self._table[:, pan : pan + WIDTH].copy()
        x, y, width, height = self.box(index).astype(int)
        opacity = round_opacity(width, height)
        face = cv2.resize(self._face, (width, height), interpolation=cv2.INTER_AREA)
        behind = image[y : y + height, x : x + width]
        behind[:] = cv2.blendLinear(face, behind, opacity, 1 - opacity)
        image[:, WALL_LEFT:WALL_RIGHT] = self._wall
        return image

    def entries(self) -> Generator[Entry, None, None]:
        def decode(stamp: int, index: int) -> Frame:
            return Frame(index, stamp, stamp, self.render(index))

        for index in range(FRAMES):
            stamp = round(index * SECOND / self.rate)
            yield stamp, partial(decode, stamp)
