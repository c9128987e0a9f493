"""adnet track"""

import logging
import sys
from collections import Counter
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Option

from adnet_ros.cli import options
from adnet_ros.cli.terminal import progress_bar

log = logging.getLogger(__name__)


def track(
    source: options.SourceArgument,
    box: Annotated[
        list[str] | None,
        Option(
            metavar="X,Y,W,H", help="A target in the first frame; repeat for more. Else drag one."
        ),
    ] = None,
    out: Annotated[Path | None, Option(help="Write the boxes to this CSV file.")] = None,
    video: Annotated[Path | None, Option(help="Write an annotated video.")] = None,
    bag: Annotated[Path | None, Option(help="Write a ROS 2 bag of the results.")] = None,
    topic: options.Topic = None,
    start: options.Start = 0,
    end: options.End = None,
    from_detections: options.FromDetections = None,
    target: options.Target = None,
    profile: options.Profile = "default",
    device: options.Device = "auto",
    threads: options.Threads = 1,
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Track through a recording or a camera. With no output named, CSV goes to standard output."""
    import cv2

    from adnet_ros.evaluation.sequences import detection_starter, first_start
    from adnet_ros.io import writers
    from adnet_ros.io.outputs import check_outputs
    from adnet_ros.io.picker import pick_target
    from adnet_ros.io.sources import files_of, open_source
    from adnet_ros.tracker import MultiTracker

    cv2.setNumThreads(threads)
    options.check_one_start(box, from_detections)
    boxes = [options.parse_box(text) for text in box or []]
    opened = open_source(source, topic)
    tracker = MultiTracker(profile, device, threads, seed)
    inputs: list[str | Path] = [source, profile, tracker.settings.weights, *files_of(opened)]
    check_outputs([out, video, bag], inputs, force)
    if video:
        writers.check_video_path(video)
    if bag:
        writers.check_bag_path(bag)

    with ExitStack() as stack:
        frames = stack.enter_context(closing(opened.frames(start, end)))
        if boxes:
            first = next(frames)
        else:
            starter = from_detections and detection_starter(opened, from_detections, target)
            first, chosen = first_start(opened, frames, starter) if starter else pick_target(frames)
            boxes = [tuple(chosen)]
        for each in boxes:
            tracker.add(first.image, each)

        to_terminal = not (out or video or bag)
        outputs = [writers.csv_writer(out)] if out or to_terminal else []
        outputs += [writers.video_writer(video, opened.rate)] if video else []
        outputs += [writers.bag_writer(bag)] if bag else []
        sinks = [stack.enter_context(output) for output in outputs]
        progress = stack.enter_context(progress_bar(hidden=to_terminal and sys.stdout.isatty()))
        task = progress.add_task("Tracking", total=opened.count)
        states: Counter[str] = Counter()
        for frame in chain([first], frames):
            tracks = tracker.tracks if frame is first else tracker.update(frame.image)
            for write in sinks:
                write(frame, tracks)
            states.update(each.state.name for each in tracks.values())
            progress.update(task, completed=frame.index + 1)
    log.info("Frames: %s.", ", ".join(f"{count} {state}" for state, count in states.items()))
