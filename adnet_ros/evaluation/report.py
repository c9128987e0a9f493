"""The results of an evaluation, as one HTML page and as JSON."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import jinja2
import numpy as np

from adnet_ros.evaluation import plots
from adnet_ros.evaluation.columns import known_columns
from adnet_ros.evaluation.jobs import Job, Outcome
from adnet_ros.evaluation.scores import DISTANCE_THRESHOLDS, OVERLAP_THRESHOLDS, Scores, summarise
from adnet_ros.io.outputs import write_whole
from adnet_ros.tracker import State

FORMAT_VERSION = 1
HTML, JSON, RUNS = "report.html", "report.json", "runs"


def render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)


def is_report_of(folder: Path, jobs: list[Job]) -> bool:
    """Whether the report there is of these very jobs, so that writing it again loses nothing."""
    try:
        stored = json.loads((folder / JSON).read_bytes())["fingerprints"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return set(stored) <= {job.fingerprint for job in jobs}


@dataclass(frozen=True)
class Report:
    title: str
    jobs: list[Job]
    finished: list[Outcome]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """One for each job, in the jobs' order."""
        done = {(outcome.sequence, outcome.entrant): outcome for outcome in self.finished}
        return [
            done.get((job.sequence.name, job.entrant.name)) or job.failed("Stopped before its end.")
            for job in self.jobs
        ]

    @cached_property
    def errors(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.error]

    @cached_property
    def summaries(self) -> dict[str, Scores]:
        """Over the sequences that every entrant finished, so that they can be compared."""
        scored = [outcome for outcome in self.outcomes if outcome.scores]
        entrants = list(dict.fromkeys(outcome.entrant for outcome in scored))
        unfinished = {outcome.sequence for outcome in self.errors if outcome.entrant in entrants}
        summaries = {}
        for name in entrants:
            own = [o for o in scored if o.entrant == name and o.sequence not in unfinished]
            if own:
                times = np.concatenate([o.timeline.milliseconds[1:] for o in own if o.timeline])
                summaries[name] = summarise([o.scores for o in own if o.scores], times)
        return summaries

    def write(self, folder: Path) -> None:
        write_whole(folder / JSON, self._json())
        write_whole(folder / HTML, self._html())

    def _json(self) -> str:
        omitted = {"fingerprint": True, "timeline": True, "failures": {"__all__": {"jpeg"}}}
        content = {
            "format_version": FORMAT_VERSION,
            "summary": {name: scores.model_dump() for name, scores in self.summaries.items()},
            "runs": [outcome.model_dump(exclude=omitted) for outcome in self.outcomes],  # type: ignore[arg-type]
            "fingerprints": [outcome.fingerprint for outcome in self.outcomes if outcome.scores],
        }
        return json.dumps(content, indent=1)

    def _curve_plots(self) -> dict[str, str]:
        scored = {name: s for name, s in self.summaries.items() if s.auc is not None}
        if not scored:
            return {}
        success = {f"{name} [{s.auc:.3f}]": s.success_curve or [] for name, s in scored.items()}
        near = {
            f"{name} [{s.precision:.3f}]": s.precision_curve or [] for name, s in scored.items()
        }
        return {
            title: plots.curve_plot(title, label, x, curves)
            for title, label, x, curves in (
                ("Success", "Overlap above", OVERLAP_THRESHOLDS, success),
                ("Precision", "Centre within (pixels)", DISTANCE_THRESHOLDS, near),
            )
        }

    def _html(self) -> str:
        runs = [outcome for outcome in self.outcomes if outcome.scores]
        return render(
            "report.html.jinja",
            report=self,
            runs=runs,
            columns=known_columns(run.scores for run in runs if run.scores),
            curve_plots=self._curve_plots(),
            timeline_shapes=plots.timeline_shapes,
            width=plots.TIMELINE_WIDTH,
            state_colours={state.name: plots.state_colour(state) for state in State},
        )
