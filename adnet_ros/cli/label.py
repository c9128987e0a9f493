"""adnet label"""

import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from adnet_ros.cli import options
from adnet_ros.core.errors import InputError

log = logging.getLogger(__name__)


def label(
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="A video, a folder of frames or a bag.")
    ],
    every: Annotated[int, Option(min=1, help="Ask about one frame in this many.")] = 10,
    out: Annotated[
        Path | None, Option(help="The label file.", show_default="SOURCE.labels.csv")
    ] = None,
    box: options.BoxOption = None,
    topic: options.Topic = None,
    start: options.Start = 0,
    end: options.End = None,
    from_detections: options.FromDetections = None,
    target: options.Target = None,
    profile: options.Profile = "default",
    device: options.Device = "auto",
    force: Annotated[bool, Option("--force", help="Start afresh, without earlier labels.")] = False,
) -> None:
    """Accept, redraw or mark absent the tracker's box every few frames. It saves as it goes."""
    from adnet_ros.evaluation import labelling
    from adnet_ros.evaluation.sequences import Selection, Sequence
    from adnet_ros.io.labels import LabelFile, labels_path
    from adnet_ros.io.outputs import check_outputs
    from adnet_ros.io.picker import Picker, require_desktop
    from adnet_ros.io.sources import files_of
    from adnet_ros.tracker import Tracker

    options.check_one_start(box, from_detections)
    first_box = options.parse_box(box) if box else None
    selection = Selection(topic, target=target, box=first_box, detections=from_detections)
    sequence = Sequence(source.name, source, selection).open()
    out = out or labels_path(source)
    check_outputs([out], [source, profile, *files_of(sequence.source)], force=True)
    file = LabelFile(out, keep=not force)
    starter = sequence.starter() if box or from_detections else lambda _: None
    tracker = Tracker(profile, device)
    require_desktop("Label on a machine with one, or over `ssh -X`.")
    with closing(Picker()) as picker, closing(sequence.source.frames(start, end)) as frames:
        labelling.label(frames, every, tracker, starter, picker.ask, file)
    if not len(file):
        raise InputError("No frame was labelled.")
    log.info("%s holds %d labels.", out, len(file))
