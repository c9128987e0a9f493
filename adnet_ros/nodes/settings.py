"""Each node's parameters. This file needs no ROS, so that the docs can be made from it."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from adnet_ros.core.settings import Settings, described, ranged
from adnet_ros.following.pursuit import PursuitSettings


def _empty_or_box(values: tuple[float, ...]) -> tuple[float, ...]:
    if values and (len(values) != 4 or min(values[2:]) <= 0):
        raise ValueError("a box is [x, y, w, h], with a positive width and height")
    return values


class ManagedSettings(Settings):
    autostart: bool = described(True, "Configure and activate without a lifecycle manager.")


class ImageInputSettings(ManagedSettings):
    image_transport: Literal["raw", "compressed"] = described(
        "raw", "`compressed` reads `image`, as remapped, plus `/compressed`."
    )


class NetworkNodeSettings(ImageInputSettings):
    profile: str = described("default", "A shipped profile's name, or a YAML file.")
    device: str = described("auto", "`auto`, `cpu`, `cuda` or `cuda:N`.")
    threads: int = ranged(1, 1, 64, "The most CPU threads to use.")
    seed: int = ranged(0, 0, 10**6, "The same frames and seed give the same boxes.")


class TrackerNodeSettings(NetworkNodeSettings):
    initial_box: Annotated[tuple[float, ...], AfterValidator(_empty_or_box)] = described(
        (), "A target in the next frame, as `[x, y, w, h]`. It may be set at any time."
    )


class RefinerNodeSettings(NetworkNodeSettings):
    image_timeout: float = ranged(0.5, 0, 10, "Seconds that detections wait for their image.")
    max_delay: float = ranged(
        0.1, 0.001, 60, "Seconds behind its input from which boxes pass through unchanged."
    )


class LocatorNodeSettings(ManagedSettings):
    target_id: int = ranged(0, 0, 2**32 - 1, "The track to locate; 0 is the first to be started.")
    target_height: float = ranged(
        0.0, 0, 100, "Metres. If set, range comes from the box's height, and depth is not used."
    )
    rectified: bool = described(False, "Whether the images are rectified, as `image_rect` is.")
    depth_transport: Literal["raw", "compressedDepth"] = described(
        "raw", "`compressedDepth` reads `depth`, as remapped, plus `/compressedDepth`."
    )
    max_depth_offset: float = ranged(0.05, 0, 1, "Seconds between a colour and a depth stamp.")


class FollowerNodeSettings(PursuitSettings, ManagedSettings):
    stamped: bool = described(True, "Send `TwistStamped`; otherwise `Twist`.")
    base_frame: str = described("base_link", "The frame of stamped commands.")
    max_pose_age: float = ranged(0.5, 0.01, 60, "Seconds. A pose with an older stamp is ignored.")


class CameraNodeSettings(Settings):
    source: Annotated[str | int, AfterValidator(str)] = described(
        "", "A video, a folder of frames, a bag or a camera index. Empty is the built-in scene."
    )
    topic: str = described("", "The image topic, where a bag has several.")
    start: float = ranged(0.0, 0, 10**6, "Seconds after the first frame to begin at.")
    end: float = ranged(0.0, 0, 10**6, "Seconds after the first frame to stop at; 0 is the end.")
    speed: float = ranged(1.0, 0.01, 100, "How many times faster than real time to play.")
    loop: bool = described(False, "Start again at the end, instead of exiting.")
    image_transport: Literal["raw", "compressed"] = described(
        "raw", "`compressed` sends JPEG on `image`, as remapped, plus `/compressed`."
    )
    frame_id: str = described("camera", "The images' frame. A bag's images keep their own.")
    publish_clock: bool = described(True, "Publish `/clock` while playing a bag.")
    wait_for_subscribers: int = ranged(0, 0, 100, "Repeat the first frame until this many have it.")


NODE_SETTINGS: dict[str, type[Settings]] = {
    "tracker_node": TrackerNodeSettings,
    "refiner_node": RefinerNodeSettings,
    "locator_node": LocatorNodeSettings,
    "follower_node": FollowerNodeSettings,
    "overlay_node": ImageInputSettings,
    "camera_node": CameraNodeSettings,
}
