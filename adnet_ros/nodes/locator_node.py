"""locator_node: one target's direction and, with depth or its height, its place."""

import time
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PoseStamped, Vector3, Vector3Stamped
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import UInt32

from adnet_ros.core.boxes import Array, centre
from adnet_ros.core.errors import InputError
from adnet_ros.following.camera import Camera
from adnet_ros.following.choice import TargetChoice
from adnet_ros.following.ranging import range_from_depth, range_from_height
from adnet_ros.io.depth import depth_in_metres
from adnet_ros.io.messages import box_in
from adnet_ros.io.stamps import SECOND
from adnet_ros.msg import Track, TrackArray
from adnet_ros.nodes.context import steady_timer
from adnet_ros.nodes.diagnostics import Health
from adnet_ros.nodes.image_input import transported
from adnet_ros.nodes.managed import ManagedNode
from adnet_ros.nodes.settings import LocatorNodeSettings
from adnet_ros.nodes.stamp_matcher import StampMatcher
from adnet_ros.nodes.topic_input import TopicInput

DEPTH_PATIENCE = 0.1  # seconds
RANGE_MEMORY = 1.0  # seconds for which a new range must agree with the last
# Seconds without poses after a change of target, so that `target_id` reaches a follower first.
HANDOVER = 0.1


class LocatorNode(ManagedNode[LocatorNodeSettings]):
    live_parameters = ("target_id", "target_height")

    def __init__(self) -> None:
        super().__init__("locator_node", LocatorNodeSettings)
        self._bearings = self.output(Vector3Stamped, "target_bearing")
        self._poses = self.output(PoseStamped, "target_pose")
        self._ids = self.output(UInt32, "target_id")
        self._choice, self._matcher = TargetChoice(), StampMatcher(0)
        self._infos: dict[str, CameraInfo] = {}
        self._last_range: tuple[float, float] | None = None  # when, and how far
        self._quiet_until: float | None = None
        self._problem, self._drops = "", 0
        steady_timer(self, DEPTH_PATIENCE / 2, self._range_by_depth)
        self.autostart()

    def tear_down(self) -> None:
        self._choice, self._infos = TargetChoice(), {}

    def resume(self, settings: LocatorNodeSettings) -> None:
        self._matcher = StampMatcher(DEPTH_PATIENCE, round(settings.max_depth_offset * SECOND))
        for name in ("camera_info", "depth_camera_info"):

            def keep(info: CameraInfo, name: str = name) -> None:
                self._infos[name] = info

            self.input(TopicInput(self, CameraInfo, name, keep, may_be_latched=True))
        depth = transported(self, "depth", settings.depth_transport)
        self._depth = self.input(TopicInput(self, *depth, self._on_depth, 3))
        self._tracks = self.input(TopicInput(self, TrackArray, "tracks", self._on_tracks, 3))

    def pause(self) -> None:
        self._matcher.clear()

    def health(self) -> Health:
        problem, self._problem = self._problem, ""
        state = "no target" if self._choice.id is None else f"locating {self._choice.id}"
        return Health(state, self._drops + self._tracks.missed, problem)

    def _on_depth(self, message: Any) -> None:
        self._matcher.add_image(message)
        self._range_by_depth()

    def _on_tracks(self, message: TrackArray) -> None:
        assert self.settings
        if self._tracks.is_new_stream:  # a restarted tracker gives old ids to new targets
            self._choice = TargetChoice()
        if self._choice.update([track.id for track in message.tracks], self.settings.target_id):
            self._announce_target()
        try:
            if (box := self._box_in(message)) is not None:
                self._locate(message, box, self.settings.target_height)
        except InputError as error:
            self._complain(error)

    def _announce_target(self) -> None:
        self._matcher.clear()
        is_first = self._quiet_until is None
        self._last_range, self._quiet_until = None, 0 if is_first else time.monotonic() + HANDOVER
        self._ids.publish(UInt32(data=self._choice.id))
        self.get_logger().info(f"Locating target {self._choice.id}.")

    def _box_in(self, message: TrackArray) -> Array | None:
        for track in message.tracks:
            box = box_in(track.box)
            is_usable = np.isfinite(box).all() and box[2:].min() > 0
            if track.id == self._choice.id and track.state == Track.TRACKING and is_usable:
                return box
        return None

    def _locate(self, message: TrackArray, box: Array, height: float) -> None:
        camera = self._camera(message)
        (ray,) = camera.rays(centre(box)[None])
        x, y, z = ray / np.linalg.norm(ray)
        self._bearings.publish(Vector3Stamped(header=message.header, vector=Vector3(x=x, y=y, z=z)))
        self.diagnostics.count(message.header)
        if height:
            ahead = range_from_height(camera, box, message.image_height, height)
            self._publish_pose(message, ray * ahead)
        elif self._poses.get_subscription_count() or self._depth.received:
            self._matcher.add(message)
            self._range_by_depth()

    def _range_by_depth(self) -> None:
        for message, depth, _ in self._matcher.due():
            box, now, last = self._box_in(message), time.monotonic(), self._last_range
            if box is None:
                continue
            try:
                camera = self._camera(message)
                metres, depth_camera = self._aligned(depth, message)
                recent = last[1] if last and now - last[0] < RANGE_MEMORY else None
                ahead = range_from_depth(metres, camera.box_in(depth_camera, box), recent)
            except InputError as error:
                self._complain(error)
            else:
                self._last_range = now, ahead
                self._publish_pose(message, camera.rays(centre(box)[None])[0] * ahead)

    def _camera(self, message: TrackArray) -> Camera:
        size = message.image_width, message.image_height
        return self._calibrated("camera_info", size, message.header.frame_id)

    def _calibrated(self, name: str, size: tuple[int, int], frame: str) -> Camera:
        assert self.settings
        topic, info = self.resolve_topic_name(name), self._infos.get(name)
        if info is None:
            raise InputError(f"No camera info has come on {topic}.")
        if _differ(info.header.frame_id, frame):
            raise InputError(f"{topic} is for the frame {info.header.frame_id!r}, not {frame!r}.")
        return Camera.of(info, size, self.settings.rectified)

    def _aligned(self, depth: Any, message: TrackArray) -> tuple[Array, Camera]:
        assert self.settings
        topic, frame = self._depth.topic, message.header.frame_id
        if not self._depth.received:
            raise InputError(f"No depth has come on {topic}. Remap `depth`, or set target_height.")
        if depth is None:
            offset = self.settings.max_depth_offset
            raise InputError(f"No depth on {topic} is stamped within {offset:g} s of the image.")
        if _differ(depth.header.frame_id, frame):
            raise InputError(
                f"{topic} is in the frame {depth.header.frame_id!r}, and the image in {frame!r}. "
                "Use depth that is aligned to colour; on a RealSense, align_depth.enable:=true."
            )
        metres = depth_in_metres(depth)
        size = metres.shape[1], metres.shape[0]
        is_alike = size == (message.image_width, message.image_height)
        has_own = "depth_camera_info" in self._infos or not is_alike
        return metres, self._calibrated(
            "depth_camera_info" if has_own else "camera_info", size, frame
        )

    def _publish_pose(self, message: TrackArray, place: Array) -> None:
        if time.monotonic() >= (self._quiet_until or 0):
            pose = PoseStamped(header=message.header)
            pose.pose.position = Point(x=place[0], y=place[1], z=place[2])
            self._poses.publish(pose)

    def _complain(self, error: InputError) -> None:
        self._problem, self._drops = str(error), self._drops + 1
        self.warn_now_and_then(f"No pose. {error}")


def _differ(frame: str, other: str) -> bool:
    return bool(frame and other) and frame.lstrip("/") != other.lstrip("/")
