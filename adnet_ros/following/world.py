"""A simulated RGB-D robot, with a target to follow past a look-alike and an occluder."""

from dataclasses import dataclass

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, from_centre
from adnet_ros.io.scene import photographs, round_opacity

WIDTH, HEIGHT, FOCAL = 640, 480, 460.0
MOUNT = (0.1, 0.0, 0.6, 0.0, 0.0, 0.0)
HORIZON_RANGE = 9.0  # metres
TARGET_SIZE, OCCLUDER_SIZE = np.array([0.42, 0.38]), np.array([0.45, 1.2])
LOOKALIKE_AT, OCCLUDER_AT = 18.0, 38.0  # seconds
BASE_LAG = 0.1  # seconds for the wheels to follow a command


def target_at(seconds: float) -> Array:
    """A winding walk at 0.2 to 0.5 m/s."""
    return np.array([2.2 + 0.33 * seconds + 0.5 * np.sin(seconds / 4), 0.8 * np.sin(seconds / 5)])


def lookalike_at(seconds: float) -> Array:
    """It crosses just behind the target."""
    return target_at(LOOKALIKE_AT) + (0.9, 0) + (seconds - LOOKALIKE_AT) * np.array([0.3, -0.35])


def occluder_at(seconds: float) -> Array:
    """It crosses between the robot and the target."""
    return target_at(OCCLUDER_AT) - (0.65, 0) + (seconds - OCCLUDER_AT) * np.array([0.3, 0.9])


@dataclass(frozen=True)
class Sprite:
    picture: Array
    is_round: bool
    size: Array  # metres
    place: Array


class World:
    def __init__(self) -> None:
        table, self._face, bricks = photographs()
        self._bricks = bricks[:, :190]
        tile = cv2.resize(table, (round(np.pi * FOCAL / 2), HEIGHT))
        self._panorama = np.hstack([tile, tile[:, ::-1]] * 3)
        self._rng = np.random.default_rng(0)
        self._noise = 1 + 0.005 * self._rng.standard_normal((2 * HEIGHT, WIDTH), np.float32)
        self.seconds, self.place, self.heading = 0.0, np.zeros(2), 0.0
        self._velocity = np.zeros(2)

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(target_at(self.seconds) - self.place))

    def advance(self, interval: float, command: tuple[float, float]) -> None:
        self._velocity += (command - self._velocity) * min(1, interval / BASE_LAG)
        self.place += self._velocity[0] * interval * self._axes()[0]
        self.heading += self._velocity[1] * interval
        self.seconds += interval

    def target_box(self) -> Array:
        return self._project(target_at(self.seconds), TARGET_SIZE)[0]

    def render(self) -> tuple[Array, Array]:
        """The colour image, and the aligned depth in millimetres."""
        left = round(-self.heading * FOCAL) % (self._panorama.shape[1] * 2 // 3)
        image = self._panorama[:, left : left + WIDTH].copy()
        metres = np.full((HEIGHT, WIDTH), HORIZON_RANGE, np.float32)
        sprites = (
            Sprite(self._face, True, TARGET_SIZE, target_at(self.seconds)),
            Sprite(cv2.flip(self._face, 1), True, TARGET_SIZE, lookalike_at(self.seconds)),
            Sprite(self._bricks, False, OCCLUDER_SIZE, occluder_at(self.seconds)),
        )
        projected = [(*self._project(each.place, each.size), each) for each in sprites]
        for box, depth, sprite in sorted(projected, key=lambda entry: -entry[1]):
            if 0.3 < depth < HORIZON_RANGE:
                _draw(image, metres, sprite, box, depth)
        offset = self._rng.integers(HEIGHT)
        return image, (metres * self._noise[offset : offset + HEIGHT] * 1000).astype(np.uint16)

    def _axes(self) -> Array:
        cos, sin = np.cos(self.heading), np.sin(self.heading)
        return np.array([[cos, sin], [-sin, cos]])

    def _project(self, place: Array, size: Array) -> tuple[Array, float]:
        ahead, leftward = self._axes() @ (place - self.place) - MOUNT[:2]
        scale = FOCAL / max(ahead, 1e-3)
        return from_centre(
            np.array([WIDTH / 2 - leftward * scale, HEIGHT / 2]), size * scale
        ), ahead


def _draw(image: Array, metres: Array, sprite: Sprite, box: Array, depth: float) -> None:
    x, y, width, height = box.round().astype(int)
    left, top, right, bottom = np.clip([x, y, x + width, y + height], 0, (WIDTH, HEIGHT) * 2)
    if right <= left or bottom <= top:
        return
    visible, there = (
        np.s_[top - y : bottom - y, left - x : right - x],
        np.s_[top:bottom, left:right],
    )
    picture = cv2.resize(sprite.picture, (width, height), interpolation=cv2.INTER_AREA)[visible]
    opacity = round_opacity(width, height) if sprite.is_round else np.ones((height, width), "f")
    image[there] = cv2.blendLinear(picture, image[there], opacity[visible], 1 - opacity[visible])
    metres[there][opacity[visible] > 0.5] = depth
