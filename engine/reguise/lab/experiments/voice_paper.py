"""Sections 3 and 4 of Chong and Teoh."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from reguise.arrays import Array
from reguise.lab.accuracy.metrics import equal_error_rate, errors_nearest_equal
from reguise.lab.accuracy.trials import Scenario
from reguise.lab.choices import Setup
from reguise.lab.data.datasets import Dataset
from reguise.lab.data.extraction import enrolments_of
from reguise.lab.data.seeds import seeded_key
from reguise.lab.experiments.scores import acquired, distributions, fitted_threshold, repeated
from reguise.lab.output.results import (
    Axis,
    Cell,
    Chart,
    Result,
    Series,
    Share,
    Style,
    bins_for,
    histogram,
    level,
    normal_density,
    over_keys,
)
from reguise.lab.output.wording import percent
from reguise.lab.progress import Progress, in_parallel, staged
from reguise.lab.schemes.pairing import pair
from reguise.lab.schemes.variants import Keyable, TrainedPRP, Unwrapped, VectorScheme, width_of
from reguise.protection.prp import PRP
from reguise.protection.translated_rp import TranslatedRP

P = 30
SIZES, EM_SIZES = (5, 10, 15, 20, 25, 27, 29, 30), (5, 10, 20, 27)
"""The paper's values of m, for its p = 30."""
LARGEST_M = 400
STOLEN, OWN = "Stolen token", "Own token"
M_AXIS, EER_AXIS = Axis("m, dimensions after projection"), Axis("Equal error rate", percent=True, limits=(0, None))
HEADER = ("Case", "m", "FAR", "FRR", "EER", "Genuine mean", "Impostor mean", "Genuine variance", "Impostor variance")

Case = tuple[str, int]
"""A line of table 2, and its m."""


@dataclass(frozen=True)
class Measured:
    rates: list[float]
    """The equal error rate under each key."""
    genuine: Array
    impostor: Array
    """Both scaled to lie from 0 to 1 in each run, as in the paper."""
    cells: tuple[Cell, ...]

    @property
    def eer(self) -> str:
        return percent(float(np.mean(self.rates)))


def _measure(
    cases: Mapping[Case, tuple[Keyable, Scenario]], setup: Setup, dataset: Dataset, progress: Progress
) -> dict[Case, Measured]:
    found = {}
    for (case, (scheme, scenario)), part in staged(cases.items(), progress):
        runs = [acquired([run], scenario) for run in repeated(scheme, scenario, setup, dataset, part)]
        spans = [(min(map(np.min, run)), max(map(np.max, run))) for run in runs]
        genuine, impostor = (
            np.concatenate([np.interp(run[kind], span, (0, 1)) for run, span in zip(runs, spans, strict=True)])
            for kind in (0, 1)
        )
        rates = [equal_error_rate(*run) for run in runs]
        moments = [round(float(moment(scores)), 4) for moment in (np.mean, np.var) for scores in (genuine, impostor)]
        errors = np.mean([errors_nearest_equal(*run) for run in runs], axis=0)
        found[case] = Measured(rates, genuine, impostor, (*case, *map(Share, (*errors, np.mean(rates))), *moments))
    return found


def _line(found: Mapping[Case, Measured], name: str, colour: int) -> Series:
    sizes = [m for line, m in found if line == name]
    return over_keys(name, sizes, np.transpose([found[name, m].rates for m in sizes]), colour)


def _sizes(width: int, of: tuple[int, ...] = SIZES) -> list[int]:
    """The paper's, or the same shares of other features."""
    return sorted({max(1, round(m * min(width, LARGEST_M) / P)) for m in of})


def accuracy(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    pairing = pair(dataset, setup.scheme, 0, setup.seed)
    dataset, scheme, width = pairing.dataset, pairing.scheme, width_of(pairing.dataset.scheme)
    assert not isinstance(scheme, Unwrapped)
    sizes, shown = sorted({*_sizes(width), pairing.m}), pairing.m
    baseline = "2DPCA-GMM" if isinstance(dataset.scheme, PRP) else "Unprotected"
    cases: dict[Case, tuple[Keyable, Scenario]] = {(baseline, width): (scheme, Scenario.UNPROTECTED)}
    cases |= {(STOLEN, m): (replace(scheme, m=m), Scenario.STOLEN_KEY) for m in sizes}
    if isinstance(scheme, TrainedPRP | VectorScheme):
        cases |= {(OWN, m): (replace(scheme, m=m), Scenario.OWN_KEY) for m in sizes}
    else:
        cases |= {(OWN, m): (Unwrapped(replace(scheme, m=m)), Scenario.OWN_KEY) for m in sizes}
    found = _measure(cases, setup, dataset, progress)
    base, stolen = found[baseline, width], found[STOLEN, shown]
    lines = [_line(found, STOLEN, 0), _line(found, OWN, 3)]
    along = ", ".join(f"{found[STOLEN, m].eer} at m = {m}" for m in sorted({sizes[0], shown, sizes[-1]}))
    return Result(
        f"{baseline} has an equal error rate of {base.eer}. With a stolen token it is {along}. With the impostor's own "
        f"token it is {found[OWN, sizes[0]].eer} at m = {sizes[0]} and {found[OWN, shown].eer} at m = {shown}.",
        "Lower is better, and any band is one standard deviation over keys. With a stolen token, the error returns to "
        "the unprotected rate as m nears p, and the two pairs of humps look alike. With the impostor's own token the "
        "key does the work. That line is the paper's form, without the translation and the wrap that Reguise adds. "
        "Scores in the histograms and the table are scaled to lie from 0 to 1, as in the paper. On its own data the "
        "paper reports 5.78% unprotected, and with a stolen token 15.92% at m = 5 and 6.43% at m = 27.",
        f"{dataset.description} Scheme: {pairing.title}. {base.impostor.size:,} impostor trials for each stolen token.",
        [
            Chart("Equal error rate (table 2)", M_AXIS, EER_AXIS, [*lines, level(baseline, sizes, base.rates[0])]),
            distributions(f"{baseline} (figure 3a)", base.genuine, base.impostor),
            distributions(f"{STOLEN}, m = {shown} (figure 3b)", stolen.genuine, stolen.impostor),
        ],
        HEADER,
        [each.cells for each in found.values()],
    )


def training(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    trained, adapted = pair(dataset, "prp-em", 0, setup.seed).scheme, dataset.scheme
    assert isinstance(trained, TrainedPRP)
    em, means = "Trained by EM", "Adapted means"
    width = width_of(adapted)
    sizes = _sizes(width, EM_SIZES)
    cases: dict[Case, tuple[Keyable, Scenario]] = {}
    for name, scheme in ((em, trained), (means, adapted)):
        cases[f"{name}, unprotected", width] = scheme, Scenario.UNPROTECTED
        cases |= {(name, m): (replace(scheme, m=m), Scenario.STOLEN_KEY) for m in sizes}
    found, m = _measure(cases, setup, dataset, progress), sizes[-1]
    lines = [_line(found, em, 1), _line(found, means, 0)]
    for name, colour in ((f"{em}, unprotected", 1), (f"{means}, unprotected", 0)):
        lines.append(level(name, sizes, found[name, width].rates[0], colour))
    return Result(
        f"With a stolen token at m = {m}, the equal error rate is {found[em, m].eer} when EM trains each person's "
        f"mixture, and {found[means, m].eer} when only the background's means are adapted. Unprotected, it is "
        f"{found[f'{em}, unprotected', width].eer} and {found[f'{means}, unprotected', width].eer}.",
        "The paper trains every weight, mean and variance of a person's mixture on their projected speech; here EM "
        "starts from the background model, with diagonal covariances. Those depend on the axes, so the error does not "
        "return exactly to the unprotected one. Reguise adapts only the means, which needs less speech and lets a "
        "template be reissued without the speaker.",
        dataset.description,
        [
            Chart("Equal error rate with a stolen token", M_AXIS, EER_AXIS, lines),
            distributions(f"{em}, m = {m}", found[em, m].genuine, found[em, m].impostor),
        ],
        HEADER,
        [each.cells for each in found.values()],
    )


def independence(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    pairing = pair(dataset, setup.scheme, 0, setup.seed)
    enrolled = enrolments_of(pairing.dataset.complete())
    scheme = Unwrapped(pairing.scheme) if isinstance(pairing.scheme, TranslatedRP | PRP) else pairing.scheme
    threshold = fitted_threshold(scheme, pairing.dataset, setup)

    def run(key: int) -> list[Array]:
        """The very speech that was enrolled, under a new key: against its own old template, and a stranger's."""
        old = [scheme.under(seeded_key(setup.seed, key, who)).protect(each) for who, each in enumerate(enrolled)]
        new = (scheme.under(seeded_key(setup.seed, key, who, "new")) for who in range(len(enrolled)))
        return [matcher.scores([old[who], old[who - 1]], [enrolled[who]])[:, 0] for who, matcher in enumerate(new)]

    same, others = np.reshape(in_parallel(run, range(setup.keys), progress), (-1, 2)).T
    return Result(
        "Under a new key, the very features that were enrolled match their old template "
        f"{percent(np.mean(same >= threshold))} of the time. Their mean score differs from a stranger's by "
        f"{abs(same.mean() - others.mean()) / _spread(others):.2f} standard deviations, and their distance from a "
        f"normal distribution is {_from_normal(same):.2f}.",
        "If a new key makes a new template, a person's own speech does no better against the old template than a "
        "stranger's does, so the two humps coincide. This is the diversity of templates, without Reguise's wrap. The "
        "paper also asks that the humps be close to normal. The distance from normal is the largest gap between the "
        "two cumulative distributions, from 0 to 1.",
        f"{pairing.description} {len(same):,} scores in each hump.",
        [_humps(same, others)],
        ("Scheme", "Speaker", "Mean", "Standard deviation", "Distance from normal", "Accepted"),
        [
            (
                pairing.title,
                who,
                *map(float, (each.mean(), each.std())),
                _from_normal(each),
                Share(np.mean(each >= threshold)),
            )
            for who, each in (("The same speech", same), ("A stranger", others))
        ],
    )


def _humps(same: Array, others: Array) -> Chart:
    edges = bins_for(same, others)
    fine = np.linspace(edges[0], edges[-1], 200)
    normal = Series("Normal fit", fine, normal_density(fine, same.mean(), _spread(same)), Style.REFERENCE)
    series = [histogram("A stranger", others, edges, 1), histogram("The same speech", same, edges, 0), normal]
    return Chart("Under a new key (figure 4)", Axis("Score"), Axis("Density"), series)


def _spread(scores: Array) -> float:
    return max(float(scores.std()), 1e-12)


def _from_normal(scores: Array) -> float:
    """Kolmogorov's distance from the normal distribution with the same mean and variance."""
    gaps = ndtr((np.sort(scores) - scores.mean()) / _spread(scores)) - (np.arange(len(scores)) + 0.5) / len(scores)
    return round(float(np.abs(gaps).max() + 0.5 / len(scores)), 4)
