"""Muon for hidden weight matrices and AdamW for the rest, stepped as one."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

MIN_MATRIX_ROWS = 48  # output layers have fewer, and train better under AdamW


def _as_matrix(weight: Tensor) -> Tensor:
    """A 2D view of a linear or channels-last convolution weight: Muon takes no other shape."""
    return weight.movedim(1, -1).reshape(len(weight), -1)


class Optimiser:
    def __init__(self, model: nn.Module, rate_of: Callable[[str], float], only_adam: bool) -> None:
        model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._model = model
        self._views: list[tuple[Tensor, Tensor]] = []
        matrices, others = [], []
        for name, weight in model.named_parameters():
            weight.requires_grad_(rate_of(name) > 0)
            if not weight.requires_grad:
                continue
            if not only_adam and weight.ndim > 1 and len(weight) >= MIN_MATRIX_ROWS:
                self._views.append((_as_matrix(weight.data), weight))
                matrices.append({"params": [self._views[-1][0]], "peak": rate_of(name)})
            else:
                others.append({"params": [weight], "peak": rate_of(name)})
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(others, weight_decay=0, fused=True)
        ]
        if matrices:
            muon = torch.optim.Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw")
            self._parts.insert(0, muon)

    def step(self, loss: Tensor, share_of_peak_rate: float) -> None:
        self._model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._model.parameters(), 5.0)
        for view, weight in self._views:
            view.grad = None if weight.grad is None else _as_matrix(weight.grad)
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = group["peak"] * share_of_peak_rate
            part.step()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{key}": value
            for number, part in enumerate(self._parts)
            for index, entry in part.state_dict()["state"].items()
            for key, value in entry.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        states = [part.state_dict() for part in self._parts]
        for name, value in tensors.items():
            number, index, key = name.split(".")
            states[int(number)]["state"].setdefault(int(index), {})[key] = value
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
