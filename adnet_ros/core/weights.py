"""Weights on disk: fp16 safetensors, with one ONNX graph beside them for each network method."""

import hashlib
from pathlib import Path

from safetensors import SafetensorError, safe_open

from adnet_ros.core.errors import InputError

FORMAT_VERSION = "1"
DIGEST_KEY = "weights_sha256"  # in each graph's metadata


def header(network: str) -> dict[str, str]:
    trunk = "vgg16" if network == "pool5" else "resnet18-s2d"
    return {"format_version": FORMAT_VERSION, "trunk": trunk, "network": network}


def graph_path(weights: Path, method: str) -> Path:
    return weights.with_suffix(f".{method}.onnx")


def digest(weights: Path) -> str:
    return hashlib.sha256(weights.read_bytes()).hexdigest()


def check_weights(weights: Path, network: str) -> None:
    """Refuse a file that this release cannot run as the given network."""
    try:
        with safe_open(weights, "numpy") as file:
            found = file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot read {weights} as safetensors weights: {error}") from None
    for key, wanted in header(network).items():
        if found.get(key) != wanted:
            raise InputError(
                f"{weights} has {key} {found.get(key)!r}, where {wanted!r} is needed. "
                "Use weights that `adnet train` wrote for this profile."
            )
