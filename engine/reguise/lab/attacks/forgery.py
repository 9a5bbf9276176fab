"""Features rebuilt from one leak, presented to the protected matcher before and after the template is renewed."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from reguise.arrays import Array
from reguise.lab.attacks.face_paper import GUIDED, KEY, sizes_around
from reguise.lab.attacks.inversion import Inverter, templates_of
from reguise.lab.attacks.reconstructions import SAR, attackable, attacked, victims_and_examples
from reguise.lab.choices import Setup
from reguise.lab.data.datasets import Dataset
from reguise.lab.data.extraction import enrolments_of
from reguise.lab.data.seeds import seeded_key
from reguise.lab.experiments.scores import fitted_threshold
from reguise.lab.output.results import Chart, Result, Series, Share, Style, over_keys
from reguise.lab.output.wording import percent
from reguise.lab.progress import Progress, tracked
from reguise.lab.schemes.variants import VectorScheme, width_of
from reguise.plurals import counted

BEFORE, REISSUED, FRESH = "Before renewal", "After a reissue", "After a fresh matrix"
LOOKALIKES = "Other people, in turn"
MOST_TRIED = 200
TITLES = {KEY: "The paper's thief, with a template and its key", GUIDED: "A thief with examples of other people too"}


def forgery(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    pairing = attacked(dataset, setup.scheme, setup.m, setup.seed)
    victims, known = victims_and_examples(pairing.dataset, setup.seed)
    chosen, inverter, enrolments = attackable(pairing), Inverter(pairing.dataset.scheme), enrolments_of(victims)
    examples = np.array([inverter.target(features) for _, features in known])
    others = [features for _, features in known[:MOST_TRIED]]
    sizes, axis = sizes_around(pairing.m, width_of(chosen))
    renewals = (BEFORE, FRESH) if isinstance(chosen, VectorScheme) else (BEFORE, REISSUED, FRESH)
    runs: dict[tuple[str, str, int], list[float]] = defaultdict(list)
    for m in tracked(sizes, progress):
        scheme = replace(chosen, m=m)
        threshold = fitted_threshold(scheme, pairing.dataset, setup)
        for run in range(setup.keys):
            old, new = seeded_key(setup.seed, run, "leaked"), seeded_key(setup.seed, run, "renewed")
            keys = {BEFORE: old, REISSUED: replace(old, wrap=new.wrap), FRESH: new}
            forged: dict[str, Array] = {}
            for renewal in renewals:
                matcher = scheme.under(keys[renewal])
                templates = templates_of(matcher, enrolments)
                if renewal == BEFORE:
                    leak = inverter.leak(matcher, templates)
                    forged = {KEY: leak.least_norm(), GUIDED: leak.guided(examples)}
                for thief, rebuilt in forged.items():
                    scores = matcher.scores([*templates], [*inverter.forged(rebuilt)]).diagonal()
                    runs[thief, renewal, m].append(float(np.mean(scores >= threshold)))
                if m == pairing.m:
                    best = matcher.scores([*templates], others).max(axis=1)
                    runs[LOOKALIKES, renewal, m].append(float(np.mean(best >= threshold)))
    rate = {case: Share(np.mean(shares)) for case, shares in runs.items()}

    def says(thief: str) -> str:
        return ", ".join(f"{percent(rate[thief, renewal, pairing.m])} {renewal.lower()}" for renewal in renewals)

    def line(thief: str, renewal: str) -> Series:
        series = over_keys(
            renewal, sizes, np.transpose([runs[thief, renewal, m] for m in sizes]), int(renewal == FRESH)
        )
        # A reissue's rates are those before it, so they are drawn as rings on that line.
        return replace(series, style=Style.POINTS, colour=2) if renewal == REISSUED else series

    mark = (pairing.m, f"M = {pairing.m}")
    return Result(
        f"At M = {pairing.m}, a forgery from a template and its key gets in {says(KEY)}. With examples of other "
        f"people: {says(GUIDED)}. Simply trying {counted(len(others), 'file')} of other people opens "
        f"{percent(rate[LOOKALIKES, BEFORE, pairing.m])} of the templates.",
        "The forgery is fed straight to the matcher, which looks up the victim's current key, as a station does. A "
        "reissue keeps the projection, so it never cancels a forgery. A fresh matrix does, but only where the thief "
        "learned little of the person: M must be well below N, and examples must not fill the gap.",
        f"{pairing.description} {counted(len(victims), 'victim')}, at an FMR of {percent(setup.fmr)} for each M.",
        [Chart(title, axis, SAR, [line(thief, each) for each in renewals], mark) for thief, title in TITLES.items()],
        ("Thief", "M", *renewals),
        [(thief, m, *(rate[thief, each, m] for each in renewals)) for thief, renewal, m in rate if renewal == BEFORE],
    )
