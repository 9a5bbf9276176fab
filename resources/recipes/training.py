"""What the training of every network shares: its options, the optimiser and the loop."""

import collections
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import click
import torch
from torch import Tensor, nn
from torch.nn import functional

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
WARM_UP_STEPS = 50
REPORT_SECONDS = 120
GROUP = 6
SAME_PERSON, ALLOWED_COSINE = 0.5, 0.25
SEPARATION_WEIGHT, SHARED_WEIGHT = 30.0, 2.0


@dataclass(frozen=True)
class Run:
    packs: Path
    checkpoint: Path
    minutes: float
    began: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float:
        return self.began + 60 * self.minutes - time.monotonic()


def training_command(recipe: Callable[[Run], None]) -> click.Command:
    @click.command(help=recipe.__doc__)
    @click.option("--packs", type=Path, required=True, help="The folder with the packed data.")
    @click.option("--checkpoint", type=Path, required=True, help="Written as training goes; read first if it exists.")
    @click.option("--minutes", type=float, required=True, help="The time to take, with loading and compiling.")
    @click.option("--seed", default=0)
    def command(packs: Path, checkpoint: Path, minutes: float, seed: int) -> None:
        torch.manual_seed(seed)
        torch.set_flush_denormal(True)
        torch.backends.cudnn.benchmark = True
        torch.backends.cuda.matmul.allow_tf32 = True
        recipe(Run(packs, checkpoint, minutes))

    return command


def channels_last(batch: Tensor) -> Tensor:
    return batch.contiguous(memory_format=torch.channels_last)


def distillation_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Squared error, with penalties on what makes strangers alike. Each `GROUP` of examples shares its conditions.

    One is on the error that a whole group shares. The other spreads out people whom the teacher would bring together.
    """
    errors, directions = outputs - targets, functional.normalize(outputs, eps=0.3)
    shared = errors.unflatten(0, (-1, GROUP)).mean(1).square().sum(1).mean()
    different = (targets @ targets.T < SAME_PERSON).fill_diagonal_(False)
    excess = (torch.relu(directions @ directions.T - ALLOWED_COSINE) * different).square().mean()
    return (errors.square().sum(1).mean() + SHARED_WEIGHT * shared) / 2 + SEPARATION_WEIGHT * excess


class Muon:
    """Momentum whose step for each layer is orthogonalised (Jordan et al., 2024), and Adam for the other weights."""

    def __init__(self, network: nn.Module, decay: float) -> None:
        self._decay, others = decay, list[Tensor]()
        self._layers: dict[torch.Size, list[Tensor]] = collections.defaultdict(list)
        for weights in network.parameters():
            is_layer = weights.ndim > 1 and min(weights.shape[:2]) > 15
            (self._layers[weights.shape] if is_layer else others).append(weights)
        self._momenta = {shape: torch.zeros_like(torch.stack(same).flatten(2)) for shape, same in self._layers.items()}
        self._adam = torch.optim.Adam(others, betas=(0.9, 0.98))

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def step(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        for shape, layers in self._layers.items():
            gradients = torch.stack([weights.grad for weights in layers]).flatten(2)
            steps = _orthogonalised(gradients.lerp(self._momenta[shape].lerp_(gradients, 0.05), 0.95))
            size = rate * 0.2 * max(steps.shape[1:]) ** 0.5
            for weights, step in zip(layers, steps, strict=True):
                weights.mul_(1 - rate * self._decay).sub_(step.reshape(shape), alpha=size)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps bring every singular value near to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    x = functional.normalize(matrices.flatten(1)).view(matrices.shape).to(torch.bfloat16 if ON_GPU else torch.float32)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def train(
    run: Run,
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    check: Callable[[], str],
    decay: float = 0.15,
    rate: float = 3e-3,
) -> None:
    """Train until the run's time is up, at a rate that falls to 0 by then. `check` describes the network so far."""
    if run.checkpoint.exists():
        network.load_state_dict(torch.load(run.checkpoint))
    optimiser, losses = Muon(network, decay), collections.deque[Tensor](maxlen=100)
    seconds = due = run.seconds_left
    for step in itertools.count(1):
        loss = next_loss()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        left = max(0.0, run.seconds_left)
        optimiser.step(rate * min(1, step / WARM_UP_STEPS) * min(1, left / seconds / 0.8))
        network.zero_grad()
        losses.append(loss.detach())
        if left <= max(0, due):
            with torch.no_grad():
                network.eval()
                click.echo(f"step {step}, {left:.0f} s left, loss {torch.stack(list(losses)).mean():.4f}, {check()}")
                network.train()
            _save(network, run.checkpoint)
            due = left - REPORT_SECONDS
        if not left:
            return


def _save(network: nn.Module, path: Path) -> None:
    state = {name: (value.half() if value.ndim > 1 else value).cpu() for name, value in network.state_dict().items()}
    torch.save(state, draft := path.with_suffix(".part"))
    draft.replace(path)
