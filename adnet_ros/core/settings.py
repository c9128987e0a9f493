"""Settings are frozen models. Profiles, ROS parameters and the docs' tables derive from them."""

import difflib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from adnet_ros.core.errors import InputError

PROFILES = Path(__file__).parents[1] / "profiles"

S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls: type[S], values: Mapping[Any, Any], origin: str) -> S:
        """Build the settings, or say which value in `origin` is wrong and what would be right."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = []
            for problem in error.errors():
                name = str(problem["loc"][0]) if problem["loc"] else ""
                reason = problem["msg"].removeprefix("Value error, ")
                if not name:
                    problems.append(f"{reason}.")
                elif name not in cls.model_fields:
                    problems.append(f"{name} is not a setting; {suggest(name, cls.model_fields)}")
                else:
                    allowed = cls.range_of(name)
                    note = f" (range: {allowed[0]:g} to {allowed[1]:g})" if allowed else ""
                    problems.append(f"{name} is {problem['input']!r}: {reason}{note}.")
            raise InputError(f"{origin}: {' '.join(problems)}") from None

    @classmethod
    def range_of(cls, name: str) -> tuple[float, float] | None:
        rules = cls.model_fields[name].metadata
        limits = [
            getattr(rule, key) for key in ("ge", "le") for rule in rules if hasattr(rule, key)
        ]
        return (limits[0], limits[1]) if limits else None


def ranged(default: float, low: float, high: float, meaning: str) -> Any:
    return Field(default, ge=low, le=high, description=meaning)


def described(default: object, meaning: str) -> Any:
    return Field(default, description=meaning)


def suggest(name: str, known: Iterable[str]) -> str:
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(names)}."


def read_profile(profile: str | Path, shelf: Path = PROFILES) -> tuple[dict[Any, Any], Path]:
    """The values in a shipped profile or a YAML file, and that file's path."""
    shipped = {path.stem: path for path in shelf.glob("*.yaml")}
    path = shipped.get(str(profile), Path(profile).expanduser())
    if not path.is_file():
        raise InputError(
            f"The profile {str(profile)!r} is neither a file nor a shipped profile; "
            + suggest(str(profile), shipped)
        )
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the profile {path}: {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"The profile {path} must hold `name: value` lines.")
    return values, path
