"""tracker_node: images in, tracks out."""

import time
from typing import Any

from vision_msgs.msg import Detection2DArray

from adnet_ros.core.boxes import MAX_BOXES, Array
from adnet_ros.core.errors import InputError
from adnet_ros.io import messages
from adnet_ros.io.detections import detections_in
from adnet_ros.io.stamps import stamp_of
from adnet_ros.msg import TrackArray
from adnet_ros.nodes.conversions import message_class
from adnet_ros.nodes.diagnostics import Health
from adnet_ros.nodes.image_input import ImageInput
from adnet_ros.nodes.managed import ManagedNode
from adnet_ros.nodes.recent_frames import RecentFrames
from adnet_ros.nodes.settings import TrackerNodeSettings
from adnet_ros.nodes.topic_input import TopicInput
from adnet_ros.srv import StartTrack, StopTrack
from adnet_ros.tracker import MultiTracker, State

HINT_SECONDS = 1.0  # for which detections say where to look


class TrackerNode(ManagedNode[TrackerNodeSettings]):
    live_parameters = ("initial_box",)

    def __init__(self) -> None:
        super().__init__("tracker_node", TrackerNodeSettings)
        self._tracker: MultiTracker | None = None
        self._labels: dict[int, str] = {}
        self._recent = RecentFrames[Any]()  # messages: a compressed one is far smaller
        self._waiting_box: tuple[float, ...] = ()
        self._detections: Detection2DArray | None = None
        self._detections_expire = 0.0
        self._tracks = self.output(TrackArray, "tracks")
        self._tracked = self.output(Detection2DArray, "tracked_detections")
        self.create_service(StartTrack, "~/start", self._on_start)
        self.create_service(StopTrack, "~/stop", self._on_stop)
        self.autostart()

    def set_up(self, settings: TrackerNodeSettings) -> None:
        self._tracker = MultiTracker(
            settings.profile, settings.device, settings.threads, settings.seed
        )
        self.apply(settings)

    def apply(self, settings: TrackerNodeSettings) -> None:
        self._waiting_box = settings.initial_box

    def tear_down(self) -> None:
        self._tracker = None
        self._labels.clear()

    def resume(self, settings: TrackerNodeSettings) -> None:
        self._images = self.input(ImageInput(self, settings.image_transport, self._on_image))
        self.input(TopicInput(self, Detection2DArray, "detections", self._on_detections))

    def pause(self) -> None:
        self._recent.clear()
        self._detections = None

    def health(self) -> Health:
        assert self._tracker
        tracks, images = self._tracker.tracks, self._images
        state = ", ".join(f"{number} {track.state.name}" for number, track in tracks.items())
        is_lost = any(track.state is State.LOST for track in tracks.values())
        problem = images.problem() or ("A target is lost." if is_lost else "")
        return Health(state or "no target", images.missed + images.refused, problem)

    def _on_image(self, message: Any) -> None:
        image = self._images.decode(message)
        if image is None or self._tracker is None:
            return
        self._recent.add(stamp_of(message.header.stamp), message, len(message.data))
        self._tracker.update(image, self._hints())
        if self._waiting_box:
            box, self._waiting_box = self._waiting_box, ()
            try:
                self._start(box, stamp=0, label="", keep_others=False)
            except InputError as error:
                self.get_logger().error(f"Refused initial_box. {error}")
        if self._images.received == 1 and not self._labels:
            service = self.resolve_service_name("~/start")
            self.get_logger().info(f"There is no target. Call {service}, or run `adnet select`.")
        results = message.header, self._tracker.tracks, self._labels
        self._tracks.publish(messages.track_array(message_class, image, *results))
        if self._tracked.get_subscription_count():
            self._tracked.publish(messages.detection_array(message_class, *results))
        self.diagnostics.count(message.header)

    def _hints(self) -> list[Array]:
        """While a target is missing: the detections of its class, or all if it has none."""
        assert self._tracker
        tracks = self._tracker.tracks
        sought = {
            self._labels[n] for n, track in tracks.items() if track.state is not State.TRACKING
        }
        if not sought or not self._detections or time.monotonic() > self._detections_expire:
            return []
        detections = detections_in(self._detections)
        return [d.box for d in detections if "" in sought or d.class_id in sought][:MAX_BOXES]

    def _on_detections(self, message: Detection2DArray) -> None:
        self._detections, self._detections_expire = message, time.monotonic() + HINT_SECONDS

    def _on_start(self, request: Any, response: Any) -> Any:
        try:
            if not self.is_active:
                raise InputError("The node is not active.")
            if request.detection_id or request.class_id:
                box, stamp, label = self._detected(request.detection_id, request.class_id)
            else:
                box, stamp, label = messages.box_in(request.box), stamp_of(request.stamp), ""
            response.id = self._start(box, stamp, label, request.keep_others)
            response.success, response.message = True, f"Tracking target {response.id}."
        except InputError as error:
            response.message = str(error)
            self.get_logger().warning(f"Refused a start. {error}")
        return response

    def _detected(self, detection_id: str, class_id: str) -> tuple[Array, int, str]:
        if self._detections is None:
            topic = self.resolve_topic_name("detections")
            raise InputError(f"No {messages.DETECTION_ARRAY} has arrived on {topic}.")
        detections = detections_in(self._detections)
        matching = [
            d for d in detections if detection_id in ("", d.id) and class_id in ("", d.class_id)
        ]
        if not matching:
            listed = "; ".join(map(str, detections)) or "none"
            raise InputError(f"No detection matches. The newest ones: {listed}.")
        best = max(matching, key=lambda detection: detection.score)
        return best.box, stamp_of(self._detections.header.stamp), best.class_id

    def _start(self, box: Any, stamp: int, label: str, keep_others: bool) -> int:
        assert self._tracker
        images = self._images.decode_again(self._recent.since(stamp))
        number = self._tracker.add(next(images), box, since=images)
        if not keep_others:
            self._stop(list(self._labels))
        self._labels[number] = label
        self.get_logger().info(f"Tracking target {number}.")
        return number

    def _on_stop(self, request: Any, response: Any) -> Any:
        numbers = [request.id] if request.id else list(self._labels)
        if not request.id:
            self._waiting_box = ()
        try:
            self._stop(numbers)
            response.success, response.message = True, f"Targets stopped: {len(numbers)}."
        except InputError as error:
            response.message = str(error)
        return response

    def _stop(self, numbers: list[int]) -> None:
        for number in numbers:
            if self._tracker is None:
                raise InputError("The node is not configured.")
            self._tracker.remove(number)
            del self._labels[number]
