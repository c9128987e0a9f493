"""adnet refine"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from adnet_ros.cli import options
from adnet_ros.cli.terminal import progress_bar
from adnet_ros.core.errors import InputError

log = logging.getLogger(__name__)


def refine(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A video, a folder of frames or a bag.")
    ],
    boxes: Annotated[Path, Option(help="MOTChallenge rows: frame, id, x, y, w, h, ...")],
    out: Annotated[Path, Option(help="The same rows, with refined boxes.")],
    topic: options.Topic = None,
    profile: options.Profile = "default",
    device: options.Device = "auto",
    threads: options.Threads = 1,
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Tighten the boxes of a detector or a tracker. Ids and every other value stay as they are."""
    import cv2
    import numpy as np

    from adnet_ros.evaluation.refinement import refined_frames
    from adnet_ros.io.mot import read_mot
    from adnet_ros.io.outputs import check_outputs
    from adnet_ros.io.sources import files_of, open_source
    from adnet_ros.refiner import Refiner

    cv2.setNumThreads(threads)
    opened, file = open_source(source, topic), read_mot(boxes)
    if opened.is_live:
        raise InputError("A file of boxes belongs to a recording. For a camera, run refiner_node.")
    refiner = Refiner(profile, device, threads, seed)
    check_outputs(
        [out], [source, boxes, profile, refiner.settings.weights, *files_of(opened)], force
    )
    refined, frames_done = file.boxes.copy(), 0
    try:
        with progress_bar() as progress:
            task = progress.add_task("Refining", total=file.frames.max() + 1)
            for frame, rows, corrected in refined_frames(refiner, opened, file):
                refined[rows], frames_done = corrected, frame.index + 1
                progress.update(task, completed=frames_done)
        frames_done = file.frames.max() + 1  # the boxes of unusable frames pass through
    finally:
        if frames_done:
            out.write_text(file.text(refined, np.flatnonzero(file.frames < frames_done)), "utf-8")
    moved = (np.abs(refined - file.boxes) > 0).any(1)
    log.info("Moved %d of %d boxes.", moved.sum(), len(moved))
