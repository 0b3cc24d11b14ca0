"""The optimiser of the supervised stages."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from eqa.errors import Fault

_MOMENTUM = 0.9
# Makes a whitened step about as large as AdamW's, so that one rate suits both.
_STEP_SIZE = 0.3
_NARROWEST = 16


class Descent:
    """A rate that rises briefly and then falls to nothing over the stage.

    Weight matrices take their momentum with every singular value set to 1, as in Muon (Jordan et al. 2024).
    `torch.optim.Muon` takes no convolutions, and works in bfloat16, which most CPUs emulate. The rest use AdamW.
    """

    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float = 0.01) -> None:
        self._parameters, self._peak, self._decay = list(network.parameters()), learning_rate, weight_decay
        tables = {each.weight for each in network.modules() if isinstance(each, nn.Embedding | nn.EmbeddingBag)}
        wide = [each for each in self._parameters if each.ndim > 1 and min(each.flatten(1).shape) >= _NARROWEST]
        self._momenta = {each: torch.zeros_like(each) for each in wide if each not in tables}
        rest = [each for each in self._parameters if each not in self._momenta]
        self._adam = torch.optim.AdamW([{"params": rest}], weight_decay=weight_decay, betas=(0.9, 0.98), fused=True)

    def step(self, loss: Tensor, progress: float) -> None:
        """One update, at `progress` from 0 to 1 through the stage."""
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        check_finite(loss.detach() + nn.utils.clip_grad_norm_(self._parameters, 1.0))
        rate = self._peak * min(0.1 + 30 * progress, 1, max(1.5 * (1 - progress), 0.02))
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        with torch.no_grad():
            for weight, momentum in self._momenta.items():
                if weight.grad is not None:
                    ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                    step = _whitened(ahead.flatten(1)).reshape(weight.shape)
                    weight.mul_(1 - rate * self._decay).sub_(step, alpha=rate * _STEP_SIZE)

    def state(self) -> dict[str, Any]:
        return deepcopy({"adam": self._adam.state_dict(), "momenta": list(self._momenta.values())})

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(deepcopy(state["adam"]))
        # The fused kernel silently assumes that these are laid out like their weights, and a file does not keep that.
        for weight, moments in self._adam.state.items():
            moments |= {name: torch.empty_like(weight).copy_(moments[name]) for name in ("exp_avg", "exp_avg_sq")}
        for momentum, saved in zip(self._momenta.values(), state["momenta"], strict=True):
            momentum.copy_(saved)


def check_finite(value: Tensor) -> None:
    if not value.isfinite().all():
        raise Fault("training diverged: a loss, gradient or weight is not finite; try a lower learning_rate")


def _whitened(matrix: Tensor) -> Tensor:
    """The matrix with equal singular values, and entries of about 1. Those far below the largest stay small."""
    if matrix.shape[0] > matrix.shape[1]:
        return _whitened(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    squares, axes = torch.linalg.eigh(matrix @ matrix.T)
    return (axes * (matrix.shape[1] / (squares.clamp_min(0) + 1e-5)).sqrt()) @ axes.T @ matrix
