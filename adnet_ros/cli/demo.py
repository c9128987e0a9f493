"""adnet demo"""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from adnet_ros.cli import options
from adnet_ros.cli.terminal import progress_bar
from adnet_ros.core.errors import InputError, needs_extra

FOLLOW_SECONDS = 60


def demo(
    source: Annotated[
        str | None,
        Argument(
            metavar="[SOURCE]",
            help="A video, a folder, a bag or a camera index.",
            show_default="a built-in scene",
        ),
    ] = None,
    box: options.BoxOption = None,
    follow: Annotated[
        bool,
        Option("--follow", help="Drive a simulated robot after a target, for 60 s or to --end."),
    ] = False,
    video: Annotated[
        Path | None,
        Option(help="The video to save.", show_default="adnet-demo.mp4, or the next free name"),
    ] = None,
    topic: options.Topic = None,
    start: options.Start = 0,
    end: options.End = None,
    from_detections: options.FromDetections = None,
    target: options.Target = None,
    profile: options.Profile = "default",
    device: options.Device = "auto",
    force: options.Force = False,
) -> None:
    """Track a target through the camera, tracker and overlay nodes, and save a video."""
    import numpy as np

    from adnet_ros.core.boxes import start_box
    from adnet_ros.evaluation.sequences import detection_starter, first_start
    from adnet_ros.io.outputs import check_outputs, unused_name
    from adnet_ros.io.picker import pick_target
    from adnet_ros.io.scene import SceneSource
    from adnet_ros.io.sources import files_of, open_source
    from adnet_ros.io.stamps import SECOND
    from adnet_ros.io.writers import check_video_path
    from adnet_ros.tracker.settings import load_settings

    with needs_extra("ros"):
        from adnet_ros.nodes.demo import Demo

    options.check_one_start(box, from_detections)
    load_settings(profile)
    opened = open_source(source, topic) if source else SceneSource()
    video = video or unused_name(Path("adnet-demo.mp4"))
    check_outputs([video], [source, *files_of(opened)], force)
    check_video_path(video)
    if follow:
        if source or box or from_detections or start:
            raise InputError("--follow has a scene of its own, and takes no source, box or start.")
        _follow(end or FOLLOW_SECONDS, {"profile": profile, "device": device}, video)
        return
    with closing(opened.frames(start, end)) as frames:
        if from_detections:
            first, chosen = first_start(
                opened, frames, detection_starter(opened, from_detections, target)
            )
        elif box or not source:
            first = next(frames)
            chosen = np.array(options.parse_box(box)) if box else SceneSource.box(first.index)
        else:
            first, chosen = pick_target(frames)
    first_box = start_box(chosen, *first.image.shape[1::-1])
    with closing(opened.entries()) as entries:
        start = 0 if opened.is_live else (first.received - next(entries)[0] - 1) / SECOND

    run = Demo(
        camera={
            "source": source or "",
            "topic": topic or "",
            "start": max(start, 0),
            "end": end or 0,
        },
        tracker={"profile": profile, "device": device, "initial_box": first_box.tolist()},
    )
    try:
        _record(run.pictures(), opened.count, video, opened.rate)
    finally:
        if run.answers:
            print(*run.summary(None if source or box else first.index), f"Video: {video}", sep="\n")


def _follow(seconds: float, tracker: dict[str, object], video: Path) -> None:
    with needs_extra("ros"):
        from adnet_ros.nodes.follow_demo import RATE, FollowDemo

    run = FollowDemo(seconds, tracker)
    try:
        _record(run.pictures(), run.frames, video, RATE)
    finally:
        if run.moments:
            print(*run.summary(), f"Video: {video}", sep="\n")


def _record(
    pictures: Generator[Any, None, None], count: int | None, video: Path, rate: float
) -> None:
    from adnet_ros.io.writers import picture_writer

    with picture_writer(video, rate) as write, progress_bar() as progress, closing(pictures):
        for picture in progress.track(pictures, count, description="Tracking"):
            write(picture)
