"""adnet evaluate --refine"""

import logging
import sys
from pathlib import Path

from adnet_ros.cli.terminal import print_table, progress_bar
from adnet_ros.core.errors import InputError

log = logging.getLogger(__name__)


def evaluate_refiner(
    path: Path,
    profiles: list[str],
    results: list[str],
    out: Path,
    device: str,
    seed: int,
    force: bool,
) -> None:
    from adnet_ros.evaluation.mot_scores import MotScores
    from adnet_ros.evaluation.mot_sequences import find_mot_sequences
    from adnet_ros.evaluation.refiner_report import RefinerReport, compare
    from adnet_ros.evaluation.report import HTML, JSON
    from adnet_ros.io.outputs import check_outputs
    from adnet_ros.refiner import Refiner

    sequences = find_mot_sequences(path)
    if results and len(sequences) > 1:
        raise InputError(f"--results serves one sequence, and {path} holds {len(sequences)}.")
    planned = [
        (sequence, file, profile)
        for sequence in sequences
        for file in list(map(Path, results)) or sequence.results
        for profile in profiles
    ]
    if not planned:
        raise InputError(
            f"{path} holds no sequence with both gt/gt.txt and a tracker's output. "
            "Put outputs in each sequence's results/, or name one with --results."
        )
    for profile in profiles:
        Refiner(profile, device, seed=seed)
    check_outputs([] if out.is_dir() else [out], [path], force)
    out.mkdir(exist_ok=True)
    check_outputs([out / HTML, out / JSON], [path, *results, *profiles], force)

    report = RefinerReport(path.resolve().name)
    try:
        with progress_bar() as progress:
            for sequence, file, profile in progress.track(planned, description="Refining"):
                refiner = Refiner(profile, device, seed=seed)  # ids mean nothing across files
                report.comparisons.append(compare(sequence, file, profile, refiner))
    finally:
        if report.comparisons:
            report.write(out)
            log.info("Report: %s", out / HTML)
    rows = (
        [*names, *(f"{old:.1f} to {dict(after)[name]:.1f}" for name, old in before)]
        for sequence, tracker, profile, before, after in report.rows()
        for names in [(sequence, tracker, profile)]
    )
    print_table(["Sequence", "Tracker", "Profile", *MotScores.model_fields], rows)
    for each in report.errors:
        print(f"Error in {each.sequence} ({each.tracker}): {each.error}", file=sys.stderr)
    if report.errors:
        sys.exit(1)
