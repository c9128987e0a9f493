"""adnet evaluate"""

import logging
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from adnet_ros.cli import options
from adnet_ros.cli.evaluate_refiner import evaluate_refiner
from adnet_ros.cli.terminal import print_table, progress_bar
from adnet_ros.core.errors import InputError

if TYPE_CHECKING:
    from adnet_ros.evaluation.report import Report

log = logging.getLogger(__name__)


def evaluate(
    path: Annotated[Path, Argument(help="A recording, or a folder of them.")],
    truth: options.Truth = None,
    profile: Annotated[
        list[str] | None,
        Option(help="A profile to run; repeat to compare.", show_default="default"),
    ] = None,
    results: Annotated[
        list[str] | None,
        Option(help="Score a recorded TrackArray topic or a CSV file of results; may repeat."),
    ] = None,
    refine: Annotated[
        bool,
        Option("--refine", help="Score multi-object results before and after the refiner instead."),
    ] = False,
    track_id: Annotated[int | None, Option(help="Which track of the results to score.")] = None,
    out: Annotated[Path, Option(help="The folder for the report.")] = Path("adnet-report"),
    min_auc: Annotated[
        float | None, Option(min=0, max=1, help="Exit with status 3 if a tracker's AUC is lower.")
    ] = None,
    box: options.BoxOption = None,
    from_detections: options.FromDetections = None,
    target: options.Target = None,
    topic: options.Topic = None,
    start: options.Start = 0,
    end: options.End = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Runs at a time.", show_default="every core")
    ] = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Score the tracker on recordings and write a report. Run it again to resume."""
    import cv2

    from adnet_ros.evaluation import report as reports
    from adnet_ros.evaluation.jobs import Entrant, Job, ProfileEntrant, RecordedEntrant
    from adnet_ros.evaluation.layouts import find_sequences
    from adnet_ros.evaluation.sequences import Selection
    from adnet_ros.evaluation.workers import run_jobs, usable_cores
    from adnet_ros.io.outputs import check_outputs

    cv2.setNumThreads(1)
    if refine:
        unused = (truth, track_id, min_auc, box, from_detections, target, topic, start or None, end)
        if any(each is not None for each in unused):
            raise InputError(
                "--refine takes only --profile, --results, --out, --device and --seed."
            )
        evaluate_refiner(path, profile or ["default"], results or [], out, device, seed, force)
        return
    options.check_one_start(box, from_detections)
    first_box = options.parse_box(box) if box else None
    selection = Selection(topic, start, end, truth, target, first_box, from_detections)
    entrants: list[Entrant] = [RecordedEntrant(name, track_id) for name in results or []]
    entrants += [
        ProfileEntrant(n, device, seed) for n in profile or ([] if results else ["default"])
    ]
    planned = Job.plan(find_sequences(path, selection), entrants, out / reports.RUNS)

    check_outputs([] if out.is_dir() else [out], [path], force)
    out.mkdir(exist_ok=True)
    pages = [out / reports.HTML, out / reports.JSON]
    inputs = [path, truth, *(results or []), *(profile or [])]
    check_outputs([*pages, out / reports.RUNS], inputs, force or reports.is_report_of(out, planned))

    report = reports.Report(path.resolve().name, planned, [])
    if not pages[1].exists():  # marks the folder as ours, so that even a killed run resumes
        reports.Report(report.title, planned, []).write(out)
    try:
        with progress_bar() as progress, closing(run_jobs(planned, jobs or usable_cores())) as runs:
            report.finished.extend(progress.track(runs, len(planned), description="Evaluating"))
    finally:
        report.write(out)
        log.info("Report: %s", pages[0])
        if min_auc is not None and len(report.finished) < len(planned):
            sys.exit("Stopped before --min-auc could be checked.")
    _print(report)
    if report.errors:
        sys.exit(1)
    if min_auc is not None:
        _enforce(report, min_auc)


def _print(report: "Report") -> None:
    from adnet_ros.evaluation.columns import known_columns

    summaries = report.summaries
    if summaries:
        columns = known_columns(summaries.values())
        rows = ([column.title, *map(column.text, summaries.values())] for column in columns)
        print_table(["", *summaries], rows)
    for outcome in report.errors:
        print(f"Error in {outcome.sequence} ({outcome.entrant}): {outcome.error}", file=sys.stderr)


def _enforce(report: "Report", min_auc: float) -> None:
    for name, scores in report.summaries.items():
        if scores.auc is None:
            sys.exit("Error: --min-auc needs ground truth, and there is none.")
        if scores.auc < min_auc:
            print(f"{name}: AUC {scores.auc:.4f} is below {min_auc:g}.", file=sys.stderr)
            sys.exit(3)
