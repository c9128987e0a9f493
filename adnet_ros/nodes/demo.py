"""The demo: the three nodes as processes of their own, and a fourth that listens."""

import time
from collections import Counter, deque
from collections.abc import Generator, Mapping

import numpy as np
import rclpy
from sensor_msgs.msg import Image

from adnet_ros.core.boxes import Array, iou
from adnet_ros.core.errors import InputError
from adnet_ros.io.messages import tracks_in
from adnet_ros.io.pixels import PixelDecoder
from adnet_ros.io.scene import SceneSource
from adnet_ros.io.stamps import SECOND, stamp_of
from adnet_ros.msg import TrackArray
from adnet_ros.nodes.processes import START_SECONDS, node_group
from adnet_ros.tracker import State, Track

DRAIN_SECONDS = 0.5


class Demo:
    def __init__(self, camera: Mapping[str, object], tracker: Mapping[str, object]) -> None:
        self._camera, self._tracker = camera, tracker
        self.answers: dict[int, tuple[float, Track]] = {}  # by stamp: when it came, and the track

    def pictures(self) -> Generator[Array, None, None]:
        """The overlay's images, until the camera ends."""
        nodes = {
            "tracker_node": self._tracker,
            "overlay_node": {},
            "camera_node": {**self._camera, "wait_for_subscribers": 3, "publish_clock": False},
        }
        with node_group(nodes) as group:
            node, camera, decoder = group.node, group.processes["camera_node"], PixelDecoder()
            waiting: deque[Image] = deque()
            node.create_subscription(TrackArray, "tracks", self._on_tracks, 100)
            node.create_subscription(Image, "tracks_image", lambda image: waiting.append(image), 30)
            began = last_running = time.monotonic()
            shown = None
            while time.monotonic() - last_running < DRAIN_SECONDS:
                rclpy.spin_once(node, timeout_sec=0.05)
                while waiting and self.answers:
                    picture = waiting.popleft()
                    if shown is None:
                        # Every link is up. The camera has been waiting for this third subscriber.
                        node.create_subscription(Image, "image", lambda _: None, 1, raw=True)
                    if picture.header.stamp != shown:
                        shown = picture.header.stamp
                        yield decoder.message(picture)
                if camera.poll() is None:
                    last_running = time.monotonic()
                group.check(may_finish="camera_node")
                if shown is None and time.monotonic() - began > START_SECONDS:
                    raise InputError("The nodes never started; their log is above.")

    def _on_tracks(self, message: TrackArray) -> None:
        for track in tracks_in(message).values():
            self.answers[stamp_of(message.header.stamp)] = time.monotonic(), track

    def summary(self, first_scene_frame: int | None) -> list[str]:
        # The first frame was held while the nodes started, so the clock starts at the second.
        stamps = list(self.answers)[1:]
        if len(stamps) < 2:
            return []
        arrivals, tracks = zip(*(self.answers[stamp] for stamp in stamps), strict=True)
        rate = (len(tracks) - 1) / (arrivals[-1] - arrivals[0])
        states = Counter(track.state for track in tracks)
        lines = [
            f"Frame rate: {rate:.1f} fps over {len(tracks)} frames",
            "States: " + ", ".join(f"{states[state]} {state.name}" for state in State),
        ]
        if first_scene_frame is not None:
            seconds = (np.array(stamps) - stamps[0]) / SECOND
            frames = first_scene_frame + 1 + (seconds * SceneSource.rate).round().astype(int)
            overlaps = [
                iou(np.array(track.box), SceneSource.box(frame))
                for frame, track in zip(frames, tracks, strict=True)
                if SceneSource.visible_share(frame) > 0.5
            ]
            if overlaps:
                lines.append(f"Overlap with the truth: {np.mean(overlaps):.2f} (mean IoU in view)")
        return lines
