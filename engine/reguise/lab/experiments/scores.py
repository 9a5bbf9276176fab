"""Any engine's scores in the three scenarios."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Array
from reguise.lab.bench import Cohort
from reguise.lab.catalogue import Setup
from reguise.lab.metrics import det_curve, equal_error_rate
from reguise.lab.progress import Progress, staged
from reguise.lab.results import Axis, Chart, Result, Scale, Series, Share, Style, bins_for, histogram
from reguise.lab.seeds import run_seeds
from reguise.lab.trials import MAX_TRIALS, Scenario, Trials, run_trials
from reguise.lab.wording import percent
from reguise.protection.prp import PRP
from reguise.protection.scheme import Scheme

MIXTURE_TRIALS = 10_000
"""A trial against a mixture costs thousands of times what one against a vector does."""
OWN_KEY_MIXTURE_TRIALS = 2_500
"""Fewer still will do where almost none is an error."""
NAMES = {Scenario.STOLEN_KEY: "Stolen key", Scenario.OWN_KEY: "Own key", Scenario.UNPROTECTED: "Unprotected"}
LOOKS = {
    Scenario.STOLEN_KEY: (Style.CURVE, 0),
    Scenario.OWN_KEY: (Style.CURVE, 2),
    Scenario.UNPROTECTED: (Style.REFERENCE, None),
}


def repeated(scheme: Scheme, scenario: Scenario, setup: Setup, cohort: Cohort, progress: Progress) -> list[Trials]:
    """A run for each key, and just one where there is no key."""
    most = MAX_TRIALS
    if isinstance(cohort.engine.scheme, PRP):
        most = OWN_KEY_MIXTURE_TRIALS if scenario is Scenario.OWN_KEY else MIXTURE_TRIALS
    seeds = run_seeds(setup.seed, 1 if scenario is Scenario.UNPROTECTED else setup.keys)
    subjects = cohort.complete()
    return [run_trials(scheme, subjects, [scenario], seed, part, most, True) for seed, part in staged(seeds, progress)]


def acquired(runs: list[Trials], scenario: Scenario) -> tuple[Array, Array]:
    """The genuine and impostor scores of all the runs."""
    genuine = np.concatenate([run.genuine(scenario) for run in runs])
    return genuine[~np.isnan(genuine)], np.concatenate([run.impostor(scenario) for run in runs])


def distributions(title: str, genuine: Array, impostor: Array, mark: tuple[float, str] | None = None) -> Chart:
    edges = bins_for(genuine, impostor)
    series = [histogram("Impostor", impostor, edges, 1), histogram("Genuine", genuine, edges, 0)]
    return Chart(title, Axis("Score"), Axis("Density"), series, mark)


def _det_axis(label: str, trials: int, rarest: float) -> Axis:
    return Axis(label, Scale.DEVIATE, percent=True, limits=(float(np.clip(0.5 / trials, rarest, 0.005)), 0.85))


def _squeezed(values: ArrayLike) -> Array:
    return np.asarray(np.sign(values) * np.log10(1 + np.abs(values)))


def scores(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    engine, threshold = cohort.engine, cohort.engine.threshold(with_pin=False)
    found = {
        scenario: acquired(repeated(engine.scheme, scenario, setup, cohort, part), scenario)
        for scenario, part in staged(tuple(Scenario), progress)
    }
    eer = {scenario: equal_error_rate(*pair) for scenario, pair in found.items()}
    curves = {scenario: det_curve(*pair).thinned() for scenario, pair in found.items()}
    genuine, impostor = found[Scenario.STOLEN_KEY]
    x, y = _det_axis("False match rate", impostor.size, 5e-5), _det_axis("False non-match rate", genuine.size, 5e-4)
    det = [
        Series(NAMES[s] if eer[s] else f"{NAMES[s]}: no errors", curve.false_match, curve.false_non_match, *LOOKS[s])
        for s, curve in curves.items()
    ]
    own_genuine, own_impostor = map(_squeezed, found[Scenario.OWN_KEY])
    own = distributions("Own key", own_genuine, own_impostor, (float(_squeezed(threshold)), "Threshold"))
    return Result(
        f"The equal error rate is {percent(eer[Scenario.STOLEN_KEY])} with a stolen key, "
        f"{percent(eer[Scenario.UNPROTECTED])} unprotected and {percent(eer[Scenario.OWN_KEY])} with the impostor's "
        f"own key. At the threshold of {threshold:g}, with a stolen key, {percent((impostor >= threshold).mean())} "
        f"of impostors match and {percent((genuine < threshold).mean())} of genuine attempts do not.",
        "Errors come from where the two humps overlap. A station looks up the key of whoever is claimed, so the "
        "stolen key is the case that counts, and it should look like the unprotected one. A wrong key throws the "
        "score far off the scale. On the DET plot, nearer the lower left corner is better. Files that were not "
        "acquired are left out here; lab evaluate counts them.",
        f"{cohort.description} {impostor.size // setup.keys:,} impostor trials under each stolen key.",
        [
            distributions("Stolen key", genuine, impostor, (threshold, "Threshold")),
            Chart("DET curves" if any(eer.values()) else "DET curves: there are no errors to draw", x, y, det),
            distributions("Unprotected", *found[Scenario.UNPROTECTED], (threshold, "Threshold")),
            replace(own, x=Axis("Score, on a signed log scale: \N{MINUS SIGN}9 is \N{MINUS SIGN}10⁹")),
        ],
        ("Scenario", "Threshold", "False matches", "False non-matches"),
        [
            (str(scenario), float(at), Share(np.mean(wrong >= at)), Share(np.mean(right < at)))
            for scenario, (right, wrong) in found.items()
            for at in np.unique([*np.linspace(impostor.mean(), genuine.mean(), 12).round(3), threshold])
        ],
    )
