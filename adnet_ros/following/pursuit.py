"""The follower's decisions: when it may drive, and how fast. Times are steady seconds."""

import math
from collections.abc import Callable
from typing import Annotated

import cv2
import numpy as np
from pydantic import AfterValidator

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.core.settings import Settings, described, ranged

STOP_BURST = 5  # commands of zero
MIN_JUMP = 0.5  # metres; range noise and a box that grows can give less
OPTICAL_TO_BODY = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # REP 103


def _empty_or_mount(values: tuple[float, ...]) -> tuple[float, ...]:
    if values and (len(values) != 6 or max(map(abs, values[3:])) > 2 * math.pi):
        raise ValueError("a mount is [x, y, z, roll, pitch, yaw], in metres and radians")
    return values


class PursuitSettings(Settings):
    camera_mount: Annotated[tuple[float, ...], AfterValidator(_empty_or_mount)] = described(
        (),
        "The camera on the base, as in URDF: `[x, y, z, roll, pitch, yaw]` in metres and radians. "
        "All zeros looks ahead; a positive pitch looks down. Without it the robot does not move.",
    )
    distance: float = ranged(
        1.5, 0.2, 50, "Metres to keep from the base's origin, along the floor."
    )
    max_speed: float = ranged(0.7, 0, 5, "Forwards, in m/s.")
    max_reverse_speed: float = ranged(0.0, 0, 5, "Backwards, in m/s. It cannot see behind it.")
    max_turn_rate: float = ranged(1.2, 0, 6, "In rad/s.")
    max_acceleration: float = ranged(1.0, 0.01, 10, "In m/s². A stop for safety is immediate.")
    max_turn_acceleration: float = ranged(3.0, 0.01, 30, "In rad/s².")
    speed_gain: float = ranged(2.5, 0.1, 10, "m/s for each metre too far.")
    turn_gain: float = ranged(2.5, 0.1, 10, "rad/s for each radian off course.")
    timeout: float = ranged(0.2, 0.02, 5, "Seconds without a pose until it stops.")
    disarm_after: float = ranged(
        3.0, 0.1, 60, "Seconds without a pose until it must be re-enabled."
    )
    max_target_speed: float = ranged(
        3.0, 0.1, 50, "In m/s. A range that changes faster, by over 0.5 m, disarms it."
    )


def on_floor(optical: Array, mount: tuple[float, ...]) -> Array:
    """A point in the camera's optical frame, as (x, y) in the base's frame."""
    roll, pitch, yaw = (cv2.Rodrigues(axis)[0] for axis in np.diag(np.array(mount[3:], float)))
    return (yaw @ pitch @ roll @ OPTICAL_TO_BODY @ optical + mount[:3])[:2]


class Pursuit:
    def __init__(self, settings: PursuitSettings, on_disarm: Callable[[str], None]) -> None:
        self.settings, self._on_disarm = settings, on_disarm
        self.is_armed = False
        self._target: Array | None = None  # since it was armed
        self._seen_at = self._commanded_at = 0.0
        self._velocity, self._zeros_owed = np.zeros(2), 0

    @property
    def is_driving(self) -> bool:
        """Whether the last command may not have been a stop."""
        return self._zeros_owed > 0

    def arm(self, now: float) -> None:
        if not self.settings.camera_mount:
            raise InputError("Set camera_mount: without it, the target's place is unknown.")
        if not self.is_armed:
            self.is_armed, self._target, self._seen_at = True, None, now

    def disarm(self, reason: str = "") -> None:
        if self.is_armed and reason:
            self._on_disarm(reason)
        self.is_armed, self._target = False, None

    def change_target(self) -> None:
        if self._target is not None:
            self.disarm("There is a new target.")

    def see(self, optical: Array, now: float) -> None:
        self._check_patience(now)
        if not self.is_armed:
            return
        target, settings = on_floor(optical, self.settings.camera_mount), self.settings
        jump = 0 if self._target is None else abs(math.hypot(*target) - math.hypot(*self._target))
        if jump > MIN_JUMP + settings.max_target_speed * (now - self._seen_at):
            self.disarm(f"The range jumped by {jump:.1f} m.")
        else:
            self._target, self._seen_at = target, now

    def command(self, now: float) -> tuple[float, float] | None:
        """Speed and turn rate. None is silence, which leaves the base to others."""
        settings, interval = self.settings, min(now - self._commanded_at, 0.1)
        self._commanded_at = now
        self._check_patience(now)
        if self._target is None or now - self._seen_at > settings.timeout:
            self._velocity[:], owed = 0, self._zeros_owed
            self._zeros_owed = max(0, owed - 1)
            return (0.0, 0.0) if owed else None
        change = interval * np.array([settings.max_acceleration, settings.max_turn_acceleration])
        self._velocity += (self._wanted(self._target) - self._velocity).clip(-change, change)
        self._zeros_owed = STOP_BURST
        return float(self._velocity[0]), float(self._velocity[1])

    def _check_patience(self, now: float) -> None:
        if now - self._seen_at > self.settings.disarm_after:
            self.disarm(f"No pose came for {self.settings.disarm_after:g} s.")

    def _wanted(self, target: Array) -> Array:
        settings, heading = self.settings, math.atan2(target[1], target[0])
        gap = math.hypot(*target) - settings.distance
        speed = _approach(gap, settings.speed_gain, settings.max_acceleration)
        speed = np.clip(speed, -settings.max_reverse_speed, settings.max_speed)
        turn = _approach(heading, settings.turn_gain, settings.max_turn_acceleration)
        limit = settings.max_turn_rate
        return np.array([speed * max(0, math.cos(heading)), np.clip(turn, -limit, limit)])


def _approach(error: float, gain: float, deceleration: float) -> float:
    """In proportion to the error, but never too fast to stop in time."""
    return math.copysign(min(gain * abs(error), math.sqrt(2 * deceleration * abs(error))), error)
