"""Pretrained networks from Hugging Face."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from adnet_ros.core.errors import InputError


def imagenet_weights(name: str) -> dict[str, Tensor]:
    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise InputError(f"Cannot download {name} from Hugging Face: {error}") from None
