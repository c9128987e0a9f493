"""Writes settings.md from the models that declare the settings. Run it with `make docs`."""

import json
from pathlib import Path

from adnet_ros.core.settings import Settings
from adnet_ros.nodes import settings as nodes
from adnet_ros.refiner import settings as refiner
from adnet_ros.tracker import settings as tracker

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """\
# Settings

<!-- Written by `make docs` from the settings models. -->

A profile is a YAML file of `name: value` lines. Pass its path wherever a profile is asked for.
What it leaves out comes from `default` or, with `network: patch`, from `paper`.
Refiner profiles work alike, with `network: pool5` for `paper`.

```yaml
keep_score: 0.45  # say UNCERTAIN sooner
size_rate: 0.2         # for a target whose size hardly changes
```
"""


def shown(value: object) -> str:
    return f"`{value.name if isinstance(value, Path) else json.dumps(value)}`"


def table(model: type[Settings], columns: dict[str, Settings], skip: tuple[str, ...] = ()) -> str:
    rows = [["Name", *columns, "Range", "Meaning"], ["---"] * (len(columns) + 3)]
    for name, field in model.model_fields.items():
        if name not in skip:
            allowed = model.range_of(name)
            limits = f"{allowed[0]:g} to {allowed[1]:g}" if allowed else ""
            values = (shown(getattr(each, name)) for each in columns.values())
            rows.append([f"`{name}`", *values, limits, field.description or ""])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def page() -> str:
    default, *papers = (
        {name: tracker.load_settings(name)} for name in ("default", "paper", "paper_fast")
    )
    paper, common = papers[0] | papers[1], tuple(tracker.LoopSettings.model_fields)
    sections = {
        "Every tracker profile": table(tracker.LoopSettings, default | paper),
        "Profiles with `network: shared_features`": table(
            tracker.SharedFeatureSettings, default, common
        ),
        "Profiles with `network: patch`": table(tracker.PatchSettings, paper, common),
    }
    refiners = {name: refiner.load_settings(name) for name in ("default", "paper")}
    sections["Refiner profiles"] = table(refiner.RefinerSettings, refiners)
    for name, model in nodes.NODE_SETTINGS.items():
        sections[f"Parameters of `{name}`"] = table(model, {"Default": model()})
    return INTRODUCTION + "".join(f"\n## {title}\n\n{text}" for title, text in sections.items())


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
