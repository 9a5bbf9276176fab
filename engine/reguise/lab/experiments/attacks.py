"""The face paper's three attacks (section III-D), on the templates that an engine really stores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reguise.arrays import Array
from reguise.face import pixels
from reguise.lab import formulas
from reguise.lab import thief as steal
from reguise.lab.bench import Cohort
from reguise.lab.catalogue import PAPERS_ENGINES, Setup
from reguise.lab.cohort import Subject
from reguise.lab.pictures import picture_of
from reguise.lab.progress import Progress, in_parallel, tracked
from reguise.lab.results import Axis, Chart, Gallery, Picture, Result, Scale, Series, Share, level, over_keys
from reguise.lab.seeds import seeded_key
from reguise.lab.variants import Keyed, costly, scheme_of, shape_of, width_of
from reguise.lab.wording import percent
from reguise.plurals import counted
from reguise.protection.layers import Layers

PIXEL_SIZES = (25, 50, 100, 200, 400)
MOST_PAIRS = 1000
MEASURES = (
    " Likeness is the cosine between what comes back and the enrolled features. Accepted is how often an unprotected "
    "matcher, at this engine's threshold, takes it for the person in their other files."
)


class Haul:
    """How good each kind of reconstruction is, at each step of an attack and under each key."""

    def __init__(self, cohort: Cohort, victims: Sequence[Subject]) -> None:
        self.thief = steal.Thief(scheme_of(cohort.engine))
        self.enrolments = [victim.enrolment.features for victim in victims if victim.enrolment.features is not None]
        # At their strict thresholds the papers' engines accept almost nothing, the true features included.
        lenient = cohort.engine.name in PAPERS_ENGINES
        self._victims, self._threshold = victims, cohort.engine.threshold(with_pin=lenient)
        self._prizes = [self.thief.prize(features) for features in self.enrolments]
        self._runs: dict[str, dict[int, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
        self._examples: dict[tuple[str, int], Array] = {}
        self.ceiling = self._accepted(self._prizes)
        threshold = f"the {'lenient' if lenient else 'strict'} threshold of {self._threshold:g}"
        self.method = f"{cohort.description} {counted(len(victims), 'victim')}, at {threshold}."

    def _accepted(self, rebuilt: Sequence[Array]) -> float:
        scores = [self.thief.scores(stolen, v.usable) for stolen, v in zip(rebuilt, self._victims, strict=True)]
        return float(np.mean(np.concatenate(scores) >= self._threshold))

    def add(self, line: str, step: int, rebuilt: Array) -> None:
        likeness = float(np.mean([*map(steal.likeness, rebuilt, self._prizes)]))
        self._runs[line][step].append((likeness, self._accepted(list(rebuilt))))
        self._examples.setdefault((line, step), rebuilt[0].copy())

    def says(self, line: str, step: int) -> str:
        likeness, accepted = np.mean(self._runs[line][step], axis=0)
        return f"likeness {likeness:z.2f}, accepted {percent(accepted)}"

    def picture(self, caption: str, line: str, step: int) -> Picture:
        example = self._examples[line, step]
        return Picture(f"{caption}\nlikeness {steal.likeness(example, self._prizes[0]):z.2f}", picture_of(example))

    def truth(self) -> Picture:
        return Picture("As enrolled\n", picture_of(self._prizes[0]))

    def result(
        self,
        finding: str,
        reading: str,
        x: Axis,
        colours: Mapping[str, int | None],
        pictures: Sequence[Sequence[Picture]],
        mark: tuple[float, str] | None = None,
    ) -> Result:
        def lines(measure: int) -> list[Series]:
            runs = {line: np.array([*self._runs[line].values()])[..., measure].T for line in colours}
            return [over_keys(line, [*self._runs[line]], runs[line], colour) for line, colour in colours.items()]

        steps = [step for line in colours for step in self._runs[line]]
        accepted = [*lines(1), level("As enrolled", steps, self.ceiling)]
        tiled = "" if self._prizes[0].size == pixels.LENGTH else " (a tile for each value)"
        return Result(
            f"{finding} The enrolled features themselves are accepted {percent(self.ceiling)} of the time.",
            reading + MEASURES,
            self.method,
            [
                Gallery(f"What comes back for one victim{tiled}", pictures),
                Chart("How like the enrolment it is", x, Axis("Likeness", limits=(-0.1, 1.05)), lines(0), mark),
                Chart(
                    "How often it is accepted", x, Axis("Accepted", percent=True, limits=(-0.03, 1.03)), accepted, mark
                ),
            ],
            ("Case", x.label.partition(",")[0], "Likeness", "Accepted"),
            [
                (line, step, round(float(np.mean(runs, axis=0)[0]), 4), Share(np.mean(runs, axis=0)[1]))
                for line, by_step in self._runs.items()
                for step, runs in by_step.items()
            ],
        )


def _halves(cohort: Cohort, seed: int) -> tuple[list[Subject], list[tuple[int, Array]]]:
    """The victims, and the thief's own collection: other people's files, each with the number of its person."""
    people, random = cohort.complete(), np.random.default_rng(seed)
    victims, others = np.array_split(random.permutation(len(people)), 2)
    files = [(int(person), features) for person in others for features in people[person].usable]
    return [people[person] for person in victims], [files[i] for i in random.permutation(len(files))[:MOST_PAIRS]]


def correlation(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    victims, known = _halves(cohort, setup.seed)
    haul = Haul(cohort, victims)
    scheme, shared, each, guess = haul.thief.scheme, "One key for all", "A key each (Reguise)", "Average of the known"
    prizes = np.array([haul.thief.prize(features) for _, features in known])
    counts = np.unique(np.geomspace(min(2, len(known)), len(known), 7).round().astype(int)).tolist()
    files = [*known, *((-1 - victim, features) for victim, features in enumerate(haul.enrolments))]

    def templates_under(key: int) -> dict[str, Array]:
        common = scheme.under(seeded_key(setup.seed, key))
        own: dict[int, Keyed] = {}
        for person in {person for person, _ in files}:
            theirs = seeded_key(setup.seed, key, person)
            # A costly projection is shared even here, which can only help the thief.
            layers = Layers(theirs, shape_of(scheme))
            own[person] = replace(common, layers=layers) if costly(scheme) else scheme.under(theirs)
        return {
            shared: np.array([common.protect(features) for _, features in files]),
            each: np.array([own[person].protect(features) for person, features in files]),
        }

    for key in tracked(range(setup.keys), progress):
        for line, templates in templates_under(key).items():
            for count in counts:
                haul.add(line, count, steal.regressed(templates[len(known) :], templates[:count], prizes[:count]))
    for count in counts:
        haul.add(guess, count, np.array([prizes[:count].mean(axis=0)] * len(victims)))
    most = counts[-1]
    return haul.result(
        f"From {counted(most, 'known pair')} under one key for all: {haul.says(shared, most)}. With a key each, as at "
        f"a station: {haul.says(each, most)}. Guessing the average of the known features: {haul.says(guess, most)}.",
        "The thief has no key, but knows other people's features and the templates made from them, and learns to "
        "turn a template back. That works only where people share a key. With a key each, a template teaches the "
        "thief nothing, and the result is no better than the average of the known features.",
        Axis("Known pairs, of features and template", Scale.LOG),
        {shared: 1, each: 0, guess: 2},
        [
            [
                haul.truth(),
                *(haul.picture(line.removesuffix(" (Reguise)"), line, most) for line in (shared, each, guess)),
            ]
        ],
    )


def known_matrix(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    victims, known = _halves(cohort, setup.seed)
    haul = Haul(cohort, victims)
    shipped, n = haul.thief.scheme.m, width_of(haul.thief.scheme)
    sizes = sorted({shipped, *(PIXEL_SIZES if n == pixels.LENGTH else (max(1, n * i // 8) for i in (1, 2, 4, 6, 8)))})
    examples = np.array([haul.thief.prize(features) for _, features in known])
    alone, no_pin, plain, guide = "Template alone", "Key, but no PIN", "Key", "Key and examples"
    for key, m in tracked([(key, m) for key in range(setup.keys) for m in sizes], progress):
        thief = steal.Thief(scheme_of(cohort.engine, m))
        right, wrong = seeded_key(setup.seed, key), seeded_key(setup.seed, key, "guess")
        matcher = thief.scheme.under(right)
        templates = np.array([matcher.protect(features) for features in haul.enrolments])
        if m == shipped:
            guess, shape = thief.scheme.under(wrong), shape_of(thief.scheme)
            tries = {
                alone: guess,
                # A PIN goes into the projection and the translation, and a reissue changes the wrap.
                no_pin: replace(guess, layers=Layers(replace(right, secret=wrong.secret), shape)),
                "Key from before a reissue": replace(matcher, layers=Layers(replace(right, wrap=wrong.wrap), shape)),
            }
            for line, tried in tries.items():
                haul.add(line, m, steal.least_norm(steal.projection_of(tried), thief.read(tried, templates)))
        projection, readings = steal.projection_of(matcher), thief.read(matcher, templates)
        haul.add(plain, m, steal.least_norm(projection, readings))
        haul.add(guide, m, steal.guided(projection, readings, examples))
    return haul.result(
        f"At the shipped M = {shipped}, from the template alone: {haul.says(alone, shipped)}. With its key: "
        f"{haul.says(plain, shipped)}. With {counted(len(known), 'file')} of other people as examples too: "
        f"{haul.says(guide, shipped)}.",
        "A template and its key give M equations in N unknowns. The paper's thief takes the shortest solution, whose "
        "likeness is about the square root of M/N. Another takes the solution most like other people's features, "
        "which gains most where M is far below N. Without the key only noise comes back, and "
        "so it does without the PIN, until the thief guesses that.",
        Axis("M, dimensions after projection", Scale.LOG if n == pixels.LENGTH else Scale.LINEAR),
        {plain: 0, guide: 1, alone: 2},
        [[haul.truth(), *(haul.picture(line, line, shipped) for line in (alone, no_pin, plain, guide))]],
        (shipped, "Shipped M"),
    )


def cross_matching(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    haul = Haul(cohort, cohort.complete())
    n, m = width_of(haul.thief.scheme), haul.thief.scheme.m
    coarse, needed = steal.Coarse(haul.thief.scheme), formulas.leaks_to_recover(n, m)
    counts = np.unique([*np.linspace(1, needed, 7).round().astype(int), needed + 2]).tolist()
    fresh, reissued, most = "Fresh projections", "Reissues (Reguise)", counts[-1]

    def attack(job: tuple[int, str]) -> list[Array]:
        keys = [seeded_key(setup.seed, job[0], leak) for leak in range(most)]
        if job[1] == reissued:
            keys = [replace(keys[0], wrap=key.wrap) for key in keys]
        return steal.cross_match(coarse, haul.enrolments, [coarse.scheme.under(key) for key in keys], counts)

    jobs = [(key, line) for key in range(setup.keys) for line in (fresh, reissued)]
    for (_, line), found in zip(jobs, in_parallel(attack, jobs, progress), strict=True):
        for count, rebuilt in zip(counts, found, strict=True):
            haul.add(line, count, rebuilt)
    if coarse.applies:
        small = f"N = {width_of(coarse.scheme):,} and M = {coarse.scheme.m}"
        haul.method += f" Pictures are shrunk to {small}, which needs as many leaks."
    shown = sorted({1, counts[len(counts) // 4], counts[len(counts) // 2], most})
    return haul.result(
        f"One leak gives {haul.says(fresh, 1)}. {most} fresh projections give {haul.says(fresh, most)}, but "
        f"{most} reissues still give {haul.says(reissued, most)}.",
        "Each leak is a template together with its key. The paper renews a template with a fresh projection, so "
        f"each leak adds M equations and about N/M of them, here {needed}, give the features exactly. A reissue keeps "
        "the projection and changes only its wrap, so further leaks add nothing. Re-enrolling is a fresh projection. "
        "This thief takes the shortest solution; Known matrix shows how much more examples of other people give.",
        Axis("Leaks, each a template and its key"),
        {fresh: 1, reissued: 0},
        [
            [haul.truth(), *(haul.picture(counted(count, word), line, count) for count in shown)]
            for line, word in ((fresh, "fresh key"), (reissued, "reissue"))
        ],
    )
