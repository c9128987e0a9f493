"""A multi-object tracker's scores, from TrackEval."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError, needs_extra
from adnet_ros.io.box_files import is_visible
from adnet_ros.io.mot import MotFile

with needs_extra("mot"), redirect_stdout(io.StringIO()):
    from trackeval import datasets, metrics, utils

QUIET = {"PRINT_CONFIG": False}


class MotScores(BaseModel, frozen=True):
    """In per cent. MT and ML are shares of the true identities."""

    MOTA: float
    MOTP: float
    IDF1: float
    HOTA: float
    MT: float
    ML: float


def mot_scores(truth: MotFile, result: MotFile, boxes: Array) -> MotScores:
    """Of the result's rows with these boxes. TrackEval reads files, so it is given clean ones."""
    has_classes = all(len(rest) == 3 and rest[1] >= 1 for rest in truth.rest)
    if not has_classes:
        truth = replace(truth, rest=[[flag, 1] for flag in truth.scored()])
    result = replace(result, rest=[[1, -1]] * len(boxes))  # further values would read as classes
    with TemporaryDirectory() as folder:
        (Path(folder) / "gt.txt").write_text(_finite_rows(truth, truth.boxes))
        (Path(folder) / "ours").mkdir()
        (Path(folder) / "ours/sequence.txt").write_text(_finite_rows(result, boxes))
        config = {
            "BENCHMARK": "MOT15" if not has_classes else _benchmark(truth),
            "GT_FOLDER": folder,
            "GT_LOC_FORMAT": "{gt_folder}/gt.txt",
            "TRACKERS_FOLDER": folder,
            "TRACKERS_TO_EVAL": ["ours"],
            "TRACKER_SUB_FOLDER": "",
            "SKIP_SPLIT_FOL": True,
            "SEQ_INFO": {"sequence": int(max(truth.frames.max(), result.frames.max())) + 1},
        }
        try:
            data_set = datasets.MotChallenge2DBox(config | QUIET)
            raw = data_set.get_raw_seq_data("ours", "sequence")
            data = data_set.get_preprocessed_seq_data(raw, "pedestrian")
        except utils.TrackEvalException as error:
            raise InputError(f"TrackEval cannot score {result.table.path}: {error}") from None
    clear = metrics.CLEAR(dict(QUIET)).eval_sequence(data)
    shares = {
        "MOTA": clear["MOTA"],
        "MOTP": clear["MOTP"],
        "IDF1": metrics.Identity(dict(QUIET)).eval_sequence(data)["IDF1"],
        "HOTA": metrics.HOTA().eval_sequence(data)["HOTA"].mean(),
        "MT": clear["MTR"],
        "ML": clear["MLR"],
    }
    return MotScores(**{name: 100 * share for name, share in shares.items()})


def _benchmark(truth: MotFile) -> str:
    """MOT20 ignores one more class than MOT16 and MOT17 do."""
    return "MOT20" if truth.table.path.resolve().parents[1].name.startswith("MOT20") else "MOT17"


def _finite_rows(file: MotFile, boxes: Array) -> str:
    return file.text(boxes, is_visible(boxes).nonzero()[0])
