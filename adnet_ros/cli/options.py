"""Arguments that several commands share."""

import re
from typing import Annotated

from typer import Argument, Option

from adnet_ros.core.errors import InputError

SourceArgument = Annotated[
    str, Argument(metavar="SOURCE", help="A video, a folder of frames, a bag or a camera index.")
]
BoxOption = Annotated[
    str | None, Option(metavar="X,Y,W,H", help="The target in the first frame, in pixels.")
]
Profile = Annotated[str, Option(help="A shipped profile's name, or a YAML file.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Threads = Annotated[int, Option(min=1, help="The most CPU threads to use.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Topic = Annotated[str | None, Option(help="The image topic, where a bag has several.")]
Start = Annotated[float, Option(min=0, help="Begin this many seconds after the first frame.")]
End = Annotated[float | None, Option(min=0, help="Stop this many seconds after the first frame.")]
FromDetections = Annotated[
    str | None, Option(metavar="TOPIC", help="Start from a detection recorded in the bag.")
]
Target = Annotated[str | None, Option(help="The id or class to take, where there are several.")]
Truth = Annotated[
    str | None,
    Option(help="A box file or a Detection2DArray topic.", show_default="found beside it"),
]
Force = Annotated[bool, Option("--force", help="Replace outputs that exist.")]


def parse_box(text: str) -> tuple[float, ...]:
    try:
        x, y, width, height = map(float, re.split(r"[,;\s]+", text.strip(" ()[]")))
    except ValueError:
        raise InputError(f"A box is x,y,w,h, such as 40,30,80,120; got {text!r}.") from None
    return x, y, width, height


def check_one_start(box: object, detections: str | None) -> None:
    if box and detections:
        raise InputError("Give --box or --from-detections, not both.")
