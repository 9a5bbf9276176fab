"""Any features under any scheme: the scores in the three scenarios, DET curves, and who resembles whom."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reguise.arrays import Array
from reguise.lab.accuracy.metrics import at_false_match, det_curve, equal_error_rate
from reguise.lab.accuracy.trials import MAX_TRIALS, Scenario, Trials, first_attempts, run_trials
from reguise.lab.choices import PAPERS_FOUR, SHIPPED, CurveChoice, Setup
from reguise.lab.data.datasets import Dataset
from reguise.lab.data.seeds import run_seeds
from reguise.lab.output.results import (
    Axis,
    Cell,
    Chart,
    Result,
    Scale,
    ScoreMatrix,
    Series,
    Share,
    Style,
    bins_for,
    histogram,
)
from reguise.lab.output.wording import EER_METHOD, percent
from reguise.lab.progress import Progress, silent, staged
from reguise.lab.schemes.pairing import Pairing, halves, method_of, pair, trains, usual_trained_m
from reguise.lab.schemes.paper import METHODS
from reguise.lab.schemes.variants import Keyable
from reguise.protection.prp import PRP

MIXTURE_TRIALS = 10_000
"""A trial against a mixture costs thousands of times what one against a vector does."""
OWN_KEY_MIXTURE_TRIALS = 1_000
"""Fewer still will do where almost none is an error."""
LOWEST_DRAWN = 0.005
"""A DET plot always reaches down to this rate."""
FIXED_RATES = (0.1, 0.01, 0.001, 0.0001)
NAMES = {Scenario.STOLEN_KEY: "Stolen key", Scenario.OWN_KEY: "Own key", Scenario.UNPROTECTED: "Unprotected"}
LOOKS = {
    Scenario.STOLEN_KEY: (Style.CURVE, 0),
    Scenario.OWN_KEY: (Style.CURVE, 2),
    Scenario.UNPROTECTED: (Style.REFERENCE, None),
}

Scores = tuple[Array, Array]
"""Genuine and impostor."""
Line = tuple[str, Scores, Style, int | None]
"""A DET curve's name, scores, style and colour."""


def repeated(
    scheme: Keyable, scenario: Scenario, setup: Setup, dataset: Dataset, progress: Progress = silent
) -> list[Trials]:
    """A run for each key, and just one where there is no key."""
    most = MAX_TRIALS
    if isinstance(dataset.scheme, PRP):
        most = OWN_KEY_MIXTURE_TRIALS if scenario is Scenario.OWN_KEY else MIXTURE_TRIALS
    seeds = run_seeds(setup.seed, 1 if scenario is Scenario.UNPROTECTED else setup.keys)
    subjects = dataset.complete()
    return [
        run_trials(scheme, subjects, [scenario], seed, part, most, one_key=True)
        for seed, part in staged(seeds, progress)
    ]


def acquired(runs: list[Trials], scenario: Scenario) -> Scores:
    """The scores of all the runs."""
    genuine = np.concatenate([run.genuine(scenario) for run in runs])
    return genuine[~np.isnan(genuine)], np.concatenate([run.impostor(scenario) for run in runs])


def _with_a_stolen_key(pairing: Pairing, setup: Setup, progress: Progress = silent) -> Scores:
    runs = repeated(pairing.scheme, Scenario.STOLEN_KEY, setup, pairing.dataset, progress)
    return acquired(runs, Scenario.STOLEN_KEY)


def distributions(title: str, genuine: Array, impostor: Array, threshold: float | None = None) -> Chart:
    """Impostors who lie so far off that the genuine scores would fill one bin are named and not drawn."""
    apart = genuine.min() - impostor.max() > 4 * np.ptp(genuine) > 0
    edges = bins_for(genuine, edge=threshold) if apart else bins_for(genuine, impostor, edge=threshold)
    label = "Impostor: off the scale" if apart else "Impostor"
    series = [histogram(label, impostor, edges, 1), histogram("Genuine", genuine, edges, 0)]
    return Chart(title, Axis("Score"), Axis("Density"), series, None if threshold is None else (threshold, "Threshold"))


def det_chart(title: str, lines: Sequence[Line]) -> Chart:
    """A curve with no errors lies outside the plot, and its name says so."""
    series = []
    for name, both, style, colour in lines:
        curve, label = det_curve(*both), name if equal_error_rate(*both) else f"{name}: no errors"
        series.append(Series(label, curve.false_match, curve.false_non_match, style, colour, None, curve.thresholds))
    genuine, impostor = np.max([[each.size for each in both] for _, both, _, _ in lines], axis=0)
    x, y = _det_axis("False match rate (FMR)", impostor, 5e-5), _det_axis("False non-match rate (FNMR)", genuine, 5e-4)
    return Chart(title, x, y, series)


def _det_axis(label: str, trials: int, least: float) -> Axis:
    """Down to the rate of half an error."""
    return Axis(label, Scale.DEVIATE, percent=True, limits=(float(np.clip(0.5 / trials, least, LOWEST_DRAWN)), 0.95))


def _fixed_rates(setup: Setup) -> list[float]:
    return sorted({*FIXED_RATES, setup.fmr}, reverse=True)


def _rates(both: Scores, setup: Setup, keys: int) -> list[Cell]:
    """The EER, and the FNMR at each fixed FMR. Repeating under more keys adds no impostors."""
    fixed = (
        Share(at_false_match(*both, fmr)[1]) if fmr * both[1].size >= keys else None for fmr in _fixed_rates(setup)
    )
    return [Share(equal_error_rate(*both)), *fixed]


def _rate_names(setup: Setup) -> list[str]:
    return ["EER", *(f"FNMR at FMR {100 * fmr:g}%" for fmr in _fixed_rates(setup))]


def fitted_threshold(scheme: Keyable, dataset: Dataset, setup: Setup) -> float:
    """For the chosen FMR with a stolen key. Experiments compare schemes at this; `evaluate` decides as a station."""
    runs = repeated(scheme, Scenario.STOLEN_KEY, replace(setup, keys=1), dataset)
    return at_false_match(*acquired(runs, Scenario.STOLEN_KEY), setup.fmr)[0]


def _basis(threshold: float, setup: Setup) -> str:
    return f"a threshold of {threshold:.4g}, fitted to these scores for an FMR of {percent(setup.fmr)}"


def _off_the_plot(both: Scores) -> bool:
    return equal_error_rate(*both) < 1 / both[0].size + LOWEST_DRAWN


def _coarser(dataset: Dataset, m: int, setup: Setup) -> Iterator[Line]:
    """Curves at smaller M, for people whom the features tell apart too well to give one."""
    for colour, smaller in zip((3, 4), sorted({max(2, m // 8), max(2, m // 20)}, reverse=True), strict=False):
        if smaller < m:
            both = _with_a_stolen_key(pair(dataset, setup.scheme, smaller, setup.seed), setup)
            yield f"Stolen key, M = {smaller}", both, Style.CURVE, colour


def scores(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    pairing = pair(dataset, setup.scheme, setup.m, setup.seed)
    found = {
        scenario: acquired(repeated(pairing.scheme, scenario, setup, pairing.dataset, part), scenario)
        for scenario, part in staged(tuple(Scenario), progress)
    }
    eer = {scenario: equal_error_rate(*both) for scenario, both in found.items()}
    genuine, impostor = stolen = found[Scenario.STOLEN_KEY]
    threshold = at_false_match(*stolen, setup.fmr)[0]
    thresholds = dict.fromkeys(Scenario, threshold)
    thresholds[Scenario.UNPROTECTED] = at_false_match(*found[Scenario.UNPROTECTED], setup.fmr)[0]
    humps = [distributions(NAMES[scenario], *both, thresholds[scenario]) for scenario, both in found.items()]
    lines = [(NAMES[scenario], both, *LOOKS[scenario]) for scenario, both in found.items()]
    det = det_chart("DET curves", [*lines, *(_coarser(dataset, pairing.m, setup) if _off_the_plot(stolen) else ())])
    own_key = [] if setup.scheme == SHIPPED else [humps[1]]  # The wrap throws those scores off any scale.
    return Result(
        f"The equal error rate is {percent(eer[Scenario.STOLEN_KEY])} with a stolen key, "
        f"{percent(eer[Scenario.UNPROTECTED])} unprotected and {percent(eer[Scenario.OWN_KEY])} with the impostor's "
        f"own key. At {_basis(threshold, setup)}, "
        f"{percent((genuine < threshold).mean())} of genuine attempts are turned away.",
        "Errors come from where the two humps overlap. A station looks up the key of whoever is claimed, so the "
        "stolen key is the case that counts. What it loses to the unprotected case is the accuracy degradation."
        f" On the DET plot, nearer the lower left corner is better. {EER_METHOD} A rate is blank where there are too "
        "few impostors to fix it. Files that were not acquired are left out.",
        f"{pairing.description} {impostor.size // setup.keys:,} impostor trials under each stolen key.",
        [humps[0], det, humps[2], *own_key],
        ("Scenario", "Threshold", "FMR", "FNMR", *_rate_names(setup)),
        [
            (
                str(scenario),
                thresholds[scenario],
                Share(np.mean(wrong >= thresholds[scenario])),
                Share(np.mean(right < thresholds[scenario])),
                *_rates((right, wrong), setup, 1 if scenario is Scenario.UNPROTECTED else setup.keys),
            )
            for scenario, (right, wrong) in found.items()
        ],
    )


def compare(setup: Setup, datasets: Sequence[Dataset], progress: Progress) -> Result:
    chosen = zip(setup.curves or [CurveChoice(scheme=setup.scheme, m=setup.m)], datasets, strict=True)
    wanted = [
        (dataset, scheme, curve.m)
        for curve, dataset in chosen
        for scheme in (METHODS if curve.scheme == PAPERS_FOUR else [curve.scheme])
    ]
    # Like with like: where any scheme trains on half of the people, all are tested on the other half, at one M.
    halved = any(trains(scheme, dataset) for dataset, scheme, _ in wanted)
    distinct = list({id(dataset): dataset for dataset in datasets}.values())
    tested = {id(dataset): halves(dataset, setup.seed)[1] if halved else dataset for dataset in distinct}
    names, plain = _names(distinct), Scenario.UNPROTECTED
    lines, rows = [], []
    baselines = {key: acquired(repeated(each.scheme, plain, setup, each), plain) for key, each in tested.items()}
    for place, ((dataset, scheme, m), part) in enumerate(staged(wanted, progress)):
        if halved and not m and not (isinstance(dataset.scheme, PRP) and method_of(scheme) is None):
            m = usual_trained_m(dataset, setup.seed)
        pairing = pair(dataset if trains(scheme, dataset) else tested[id(dataset)], scheme, m, setup.seed)
        both = _with_a_stolen_key(pairing, setup, part)
        label = f"{pairing.title}, M = {pairing.m}"
        lines.append((f"{names[id(dataset)]}, {label}" if len(distinct) > 1 else label, both, Style.CURVE, place))
        loss = Share(equal_error_rate(*both) - equal_error_rate(*baselines[id(dataset)]))
        rows.append([names[id(dataset)], pairing.title, pairing.m, *_rates(both, setup, setup.keys), loss])
    best = min(lines, key=lambda line: equal_error_rate(*line[1]))
    rows += [[names[key], "Unprotected", None, *_rates(both, setup, 1), None] for key, both in baselines.items()]
    baseline = [("Unprotected", baselines[id(distinct[0])], Style.REFERENCE, None)] if len(distinct) == 1 else []
    return Result(
        f"{best[0]} has the lowest equal error rate, {percent(equal_error_rate(*best[1]))}. At an FMR of "
        f"{percent(setup.fmr)} its FNMR is {percent(at_false_match(*best[1], setup.fmr)[1])}.",
        "Every impostor holds the victim's key. Nearer the lower left corner is better. The accuracy degradation is "
        "the equal error rate less that of the same features unprotected; it is negative where PCA helps more than "
        f"the projection hurts. {EER_METHOD}",
        " ".join(each.description for each in tested.values()),
        [det_chart("DET curves with a stolen key", [*lines, *baseline])],
        ("Features", "Scheme", "M", *_rate_names(setup), "Accuracy degradation"),
        rows,
    )


def _names(datasets: Sequence[Dataset]) -> dict[int, str]:
    """Numbered where one engine describes several folders."""
    names = [dataset.name for dataset in datasets]
    return {
        id(each): f"{each.name} ({at})" if names.count(each.name) > 1 else each.name
        for at, each in enumerate(datasets, 1)
    }


def matrix(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    pairing = pair(dataset, setup.scheme, setup.m, setup.seed)
    people, scenario = pairing.dataset.complete(), Scenario.STOLEN_KEY
    threshold = at_false_match(*_with_a_stolen_key(pairing, setup, progress), setup.fmr)[0]
    trials = first_attempts(pairing.scheme, people, scenario, setup.seed)
    names, found = [person.name for person in people], trials.square(trials.scores[scenario])
    plot = ScoreMatrix("Each person's attempt against everyone's template", names, found, found >= threshold, threshold)
    return Result(
        f"{plot.summary} That is at {_basis(threshold, setup)}.",
        "Each row is one person's first attempt, made with the key of the person claimed. The diagonal is genuine. A "
        "framed cell is a match, so one off the diagonal is a false match, and a diagonal cell without a frame is a "
        "false non-match.",
        pairing.description,
        [plot],
        ("Attempt", "Template", "Score"),
        [(names[row], names[column], float(score)) for (row, column), score in np.ndenumerate(found)],
    )
