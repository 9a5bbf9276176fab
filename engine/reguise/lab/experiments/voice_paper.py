"""Section 4 of Chong and Teoh."""

import math

import numpy as np
from scipy.special import ndtr

from reguise.arrays import Array
from reguise.lab.bench import Cohort
from reguise.lab.catalogue import Setup
from reguise.lab.experiments.scores import acquired, distributions, repeated
from reguise.lab.metrics import equal_error_rate, errors_nearest_equal
from reguise.lab.progress import Progress, in_parallel, staged
from reguise.lab.results import Axis, Cell, Chart, Result, Series, Share, Style, bins_for, histogram, level, over_keys
from reguise.lab.seeds import seeded_key
from reguise.lab.trials import Scenario
from reguise.lab.variants import Untranslated, scheme_of
from reguise.lab.wording import percent
from reguise.protection.scheme import Scheme

SIZES = (5, 10, 15, 20, 25, 27, 29, 30)
BASELINE, STOLEN, OWN, PLAIN = "2DPCA-GMM", "Stolen token", "Own token", "Own token, untranslated"


def accuracy(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    shipped = scheme_of(cohort.engine)
    cases: dict[tuple[str, int], tuple[Scheme, Scenario]] = {(BASELINE, SIZES[-1]): (shipped, Scenario.UNPROTECTED)}
    cases |= {(STOLEN, m): (scheme_of(cohort.engine, m), Scenario.STOLEN_KEY) for m in SIZES}
    cases |= {(OWN, m): (scheme_of(cohort.engine, m), Scenario.OWN_KEY) for m in SIZES}
    cases |= {(PLAIN, m): (Untranslated(scheme_of(cohort.engine, m)), Scenario.OWN_KEY) for m in SIZES}
    rates: dict[tuple[str, int], list[float]] = {}
    scaled: dict[tuple[str, int], list[Array]] = {}
    rows: list[tuple[Cell, ...]] = []
    for (case, (scheme, scenario)), part in staged(cases.items(), progress):
        runs = [acquired([run], scenario) for run in repeated(scheme, scenario, setup, cohort, part)]
        rates[case] = [equal_error_rate(*run) for run in runs]
        # The paper scales each run's scores to lie from 0 to 1.
        spans = [(min(map(np.min, run)), max(map(np.max, run))) for run in runs]
        scaled[case] = [
            np.concatenate([np.interp(run[kind], span, (0, 1)) for run, span in zip(runs, spans, strict=True)])
            for kind in (0, 1)
        ]
        moments = [round(float(moment(scores)), 4) for moment in (np.mean, np.var) for scores in scaled[case]]
        errors = np.mean([errors_nearest_equal(*run) for run in runs], axis=0)
        rows.append((*case, *map(Share, (*errors, np.mean(rates[case]))), *moments))
    lines = [
        over_keys(line, SIZES, np.transpose([rates[line, m] for m in SIZES]), colour)
        for colour, line in ((0, STOLEN), (3, PLAIN), (2, OWN))
    ]
    base = rates[BASELINE, SIZES[-1]][0]
    stolen = {m: percent(float(np.mean(rates[STOLEN, m]))) for m in SIZES}
    own = max(float(np.mean(rates[OWN, m])) for m in SIZES)
    return Result(
        f"2DPCA-GMM has an equal error rate of {percent(base)}. With a stolen token PRP has {stolen[5]} at m = 5, "
        f"{stolen[shipped.m]} at m = {shipped.m} and {stolen[30]} at m = 30. With the impostor's own token it has "
        f"{f'at most {percent(own)}' if own else 'no errors'}.",
        "Lower is better, and a band is one standard deviation over keys. With a stolen token, PRP returns to the "
        "unprotected rate as m nears p = 30, and the two pairs of humps look alike. With the impostor's own token the "
        "key does the work; the untranslated line is the paper's form, without the translation that Reguise adds. "
        "Scores in the histograms and the table are scaled to lie from 0 to 1, as in the paper. On its own data the "
        "paper reports 5.78% unprotected, and with a stolen token 15.92% at m = 5 and 6.43% at m = 27.",
        f"{cohort.description} {scaled[BASELINE, SIZES[-1]][1].size:,} impostor trials for each stolen token.",
        [
            Chart(
                "Equal error rate (table 2)",
                Axis("m, dimensions after projection"),
                Axis("Equal error rate", percent=True, limits=(0, None)),
                [*lines, level(BASELINE, SIZES, base)],
            ),
            distributions(f"{BASELINE} (figure 3a)", scaled[BASELINE, SIZES[-1]][0], scaled[BASELINE, SIZES[-1]][1]),
            distributions(
                f"{STOLEN}, m = {shipped.m} (figure 3b)", scaled[STOLEN, shipped.m][0], scaled[STOLEN, shipped.m][1]
            ),
        ],
        ("Case", "m", "FAR", "FRR", "EER", "Genuine mean", "Impostor mean", "Genuine variance", "Impostor variance"),
        rows,
    )


def independence(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    speech = [subject.usable[0] for subject in cohort.complete()]
    shipped, threshold = scheme_of(cohort.engine), cohort.engine.threshold(with_pin=False)
    schemes: dict[str, Scheme] = {"Untranslated, as in the paper": Untranslated(shipped), "Reguise": shipped}

    def run(job: tuple[int, int]) -> list[list[float]]:
        """For each scheme: the very speech that was enrolled, and a stranger's, each under a new key of its own."""
        person = job[1]
        found = []
        for scheme in schemes.values():
            templates = [
                scheme.under(seeded_key(setup.seed, *job, old)).protect(speech[person - old]) for old in (0, 1)
            ]
            found.append(
                [
                    scheme.under(seeded_key(setup.seed, *job, "new", old)).scores([template], [speech[person]]).item()
                    for old, template in enumerate(templates)
                ]
            )
        return found

    jobs = [(key, person) for key in range(setup.keys) for person in range(len(speech))]
    results = dict(zip(schemes, np.transpose(in_parallel(run, jobs, progress), (1, 2, 0)), strict=True))
    charts, rows = [], []
    for name, (same, others) in results.items():
        units, label = (1e9, "Score, in billions") if abs(same.mean()) > 1e6 else (1, "Score")
        edges, mean, spread = bins_for(same / units, others / units), same.mean() / units, same.std() / units
        fine = np.linspace(edges[0], edges[-1], 200)
        normal = np.exp(-(((fine - mean) / spread) ** 2) / 2) / (spread * math.sqrt(2 * math.pi))
        series = [
            histogram("A stranger", others / units, edges, 1),
            histogram("The same speech", same / units, edges, 0),
        ]
        charts.append(
            Chart(name, Axis(label), Axis("Density"), [*series, Series("Normal fit", fine, normal, Style.REFERENCE)])
        )
        rows += [
            (
                name,
                who,
                float(scores.mean()),
                float(scores.std()),
                _from_normal(scores),
                Share(np.mean(scores >= threshold)),
            )
            for who, scores in (("The same speech", same), ("A stranger", others))
        ]
    same, others = results["Reguise"]
    return Result(
        "Under a new key, the very speech that was enrolled matches its old template "
        f"{percent(np.mean(same >= threshold))} of the time. Its mean score differs from a stranger's by "
        f"{abs(same.mean() - others.mean()) / others.std():.2f} standard deviations, and its distance from a normal "
        f"distribution is {_from_normal(same):.2f}.",
        "If a new key makes a new template, a person's own speech does no better against the old template than a "
        "stranger's does, so the two humps coincide. The paper also asks that they be close to normal. The distance "
        "from normal is the largest gap between the two cumulative distributions, from 0 to 1.",
        f"{cohort.description} {len(jobs):,} scores in each hump.",
        charts,
        ("Scheme", "Speaker", "Mean", "Standard deviation", "Distance from normal", "Accepted"),
        rows,
    )


def _from_normal(scores: Array) -> float:
    """Kolmogorov's distance from the normal distribution with the same mean and variance."""
    gaps = ndtr((np.sort(scores) - scores.mean()) / scores.std()) - (np.arange(len(scores)) + 0.5) / len(scores)
    return round(float(np.abs(gaps).max() + 0.5 / len(scores)), 4)
