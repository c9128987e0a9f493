"""adnet bench"""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from adnet_ros.cli import options
from adnet_ros.cli.terminal import print_table, progress_bar
from adnet_ros.core.errors import InputError

if TYPE_CHECKING:
    from adnet_ros.evaluation.bench import Standing

log = logging.getLogger(__name__)


def bench(
    clips: Annotated[Path, Argument(help="A folder of recordings with ground truth, or one.")],
    peers: Annotated[
        Path | None, Option(help="The folder that holds TrackerNano's and TrackerVit's models.")
    ] = None,
    profile: Annotated[
        list[str] | None, Option(help="A profile to run; may repeat.", show_default="default")
    ] = None,
    starts: Annotated[
        int, Option(min=1, help="Runs of each clip, each starting five frames later.")
    ] = 1,
    topic: options.Topic = None,
    device: options.Device = "auto",
    threads: options.Threads = 1,
    seed: options.Seed = 0,
) -> None:
    """Measure accuracy and CPU time beside OpenCV's TrackerNano and TrackerVit."""
    import cv2

    from adnet_ros.evaluation.bench import Bench
    from adnet_ros.evaluation.contenders import CONTRIB_PEERS, PEER_MODELS, Peer, SingleTracker
    from adnet_ros.evaluation.layouts import find_sequences
    from adnet_ros.evaluation.sequences import Selection
    from adnet_ros.tracker import Tracker

    cv2.setNumThreads(threads)
    sequences = find_sequences(clips, Selection(topic))
    trackers: dict[str, SingleTracker] = {
        name: Tracker(name, device, threads, seed) for name in profile or ["default"]
    }
    if peers:
        names = [*PEER_MODELS, *(name for name in CONTRIB_PEERS if hasattr(cv2, name))]
        trackers |= {name: Peer(name, peers) for name in names}
    else:
        log.info("Without --peers, TrackerNano and TrackerVit are left out.")
    contest, failed = Bench(trackers, starts), 0
    try:
        with progress_bar() as progress:
            for sequence in progress.track(sequences, description="Measuring"):
                try:
                    contest.run(sequence)
                except InputError as error:
                    failed += 1
                    log.warning("Leaving out %s. %s", sequence.name, error)
    finally:
        if all(standing.runs for standing in contest.standings.values()):
            _print(contest.standings)
            print(f"OpenCV {cv2.__version__}; threads: {threads}; times are CPU time.")
    if failed:
        sys.exit(1)


def _print(standings: dict[str, "Standing"]) -> None:
    aucs = [standing.auc_by_sequence() for standing in standings.values()]
    print_table(["AUC", *standings], ([n, *(f"{each[n]:.3f}" for each in aucs)] for n in aucs[-1]))
    summaries = {name: standing.summary() for name, standing in standings.items()}
    nano_ms = summaries["TrackerNano"].mean_ms if "TrackerNano" in summaries else None
    rows = {
        name: {
            "AUC": f"{scores.auc or 0:.3f}",
            "AUC by start": " ".join(f"{auc:.3f}" for auc in standings[name].auc_by_start()),
            "Precision at 20 px": f"{scores.precision or 0:.3f}",
            "Frames on a wrong target": f"{(scores.wrong_target_frames or 0) / scores.frames:.1%}",
            "Steps per frame": f"{scores.steps_per_frame or 0:.1f}",
            "Mean update (ms)": f"{scores.mean_ms or 0:.2f}",
            "Mean / TrackerNano's": f"{(scores.mean_ms or 0) / nano_ms:.2f}" if nano_ms else "-",
            "p99 update (ms)": f"{scores.p99_ms or 0:.2f}",
            "Slowest init (ms)": f"{standings[name].slowest_init_ms():.0f}",
        }
        for name, scores in summaries.items()
    }
    titles = next(iter(rows.values()))
    print_table(["", *rows], ([title, *(row[title] for row in rows.values())] for title in titles))
