"""Each node's parameters. This file needs no ROS, so that the docs can be made from it."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from adnet_ros.core.settings import Settings, described, ranged


def _empty_or_box(values: tuple[float, ...]) -> tuple[float, ...]:
    if values and (len(values) != 4 or min(values[2:]) <= 0):
        raise ValueError("a box is [x, y, w, h], with a positive width and height")
    return values


class ImageInputSettings(Settings):
    autostart: bool = described(True, "Configure and activate without a lifecycle manager.")
    image_transport: Literal["raw", "compressed"] = described(
        "raw", "`compressed` reads `image`, as remapped, plus `/compressed`."
    )


class TrackerNodeSettings(ImageInputSettings):
    initial_box: Annotated[tuple[float, ...], AfterValidator(_empty_or_box)] = described(
        (), "A target in the next frame, as `[x, y, w, h]`. It may be set at any time."
    )
    profile: str = described("default", "A shipped profile's name, or a YAML file.")
    device: str = described("auto", "`auto`, `cpu`, `cuda` or `cuda:N`.")
    threads: int = ranged(1, 1, 64, "The most CPU threads to use.")
    seed: int = ranged(0, 0, 10**6, "The same frames and seed give the same boxes.")


class CameraNodeSettings(Settings):
    source: Annotated[str | int, AfterValidator(str)] = described(
        "", "A video, a folder of frames, a bag or a camera index. Empty is the built-in scene."
    )
    topic: str = described("", "The image topic, where a bag has several.")
    start: float = ranged(0.0, 0, 10**6, "Seconds after the first frame to begin at.")
    end: float = ranged(0.0, 0, 10**6, "Seconds after the first frame to stop at; 0 is the end.")
    speed: float = ranged(1.0, 0.01, 100, "How many times faster than real time to play.")
    loop: bool = described(False, "Start again at the end, instead of exiting.")
    frame_id: str = described("camera", "The images' frame. A bag's images keep their own.")
    publish_clock: bool = described(True, "Publish `/clock` while playing a bag.")
    wait_for_subscribers: int = ranged(0, 0, 100, "Repeat the first frame until this many have it.")
