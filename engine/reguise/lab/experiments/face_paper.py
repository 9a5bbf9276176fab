"""Section IV of Wang and Plataniotis: every test picture is compared with every other."""

import math
from collections import defaultdict

import numpy as np

from reguise.arrays import Array
from reguise.errors import UsageError
from reguise.lab.bench import Cohort
from reguise.lab.catalogue import Setup
from reguise.lab.face_methods import METHODS, PCARP, RP, TRANSLATION, Method, eigenfaces, own_coordinates
from reguise.lab.metrics import det_curve, equal_error_rate, share_at_or_above
from reguise.lab.progress import Progress, in_parallel, stage
from reguise.lab.results import Axis, Cell, Chart, Result, Scale, Series, Share, Style, level, over_keys
from reguise.lab.seeds import seeded_key
from reguise.lab.wording import percent

SIZES = (2, 5, 10, 20, 50, 100, 200, 400)
PAPER_M = 200
COLOURS = {"RP": 0, "PCARP": 1, "MRP": 3, "BioHashing": 4, "PCA": 2}
SHARED, OWN = "stolen-key", "own-key"


def _stacked(people: list[list[Array]]) -> Array:
    """A row for each picture, taken from length 1 to the paper's unit variance."""
    rows = np.vstack([picture for person in people for picture in person])
    rows *= math.sqrt(rows.shape[1])
    return rows


class Faces:
    """Half of the people train the principal components, and the other half are tested."""

    def __init__(self, cohort: Cohort, seed: int, components: int) -> None:
        people = [subject.usable for subject in cohort.subjects if len(subject.usable) > 1]
        if len(people) < 4:
            raise UsageError(f"This needs 4 people who each have 2 usable pictures; got {len(people)}.")
        order = np.random.default_rng(seed).permutation(len(people))
        training, testing = ([people[place] for place in half] for half in np.array_split(order, 2))
        mean, axes = eigenfaces(_stacked(training), components)
        self.pixels = _stacked(testing)
        if axes.shape[1] < 2:
            raise UsageError("The training people's pictures are all alike. Use different pictures.")
        self.components = self.pixels @ axes - mean @ axes
        self._counts = [len(person) for person in testing]
        person = np.repeat(np.arange(len(testing)), self._counts)
        self._same = np.triu(person[:, None] == person, 1)
        self._different = np.triu(person[:, None] != person, 1)
        self.description = (
            f"{cohort.description} PCA is trained on {len(training):,} people ({sum(map(len, training)):,} pictures), "
            f"and {len(testing):,} others ({len(self.pixels):,} pictures) are tested."
        )

    def fit(self, method: Method, m: int) -> int:
        """`m`, or less if there are not 2M principal components."""
        return m if method.on_pixels else min(m, self.components.shape[1] // 2)

    def inputs(self, method: Method, m: int) -> Array:
        inputs: Array = self.pixels if method.on_pixels else self.components[:, : 2 * m]
        return inputs

    def by_person(self, vectors: Array, translated: bool) -> list[Array]:
        shift = TRANSLATION if translated else 0
        return [own_coordinates(rows + shift) for rows in np.split(vectors, np.cumsum(self._counts)[:-1])]

    def scores(self, method: Method, vectors: Array) -> tuple[Array, Array]:
        """Genuine and impostor."""
        distances = method.distances(vectors, vectors)
        return -distances[self._same], -distances[self._different]


def accuracy(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    faces = Faces(cohort, setup.seed, 2 * SIZES[-1])
    n, rank = faces.pixels.shape[1], faces.components.shape[1]
    sizes = {method: sorted({faces.fit(method, m) for m in SIZES}) for method in METHODS}
    translated = faces.by_person(faces.pixels, translated=True)
    roc: dict[str, Series] = {}

    def run(job: tuple[Method, int]) -> list[tuple[str, str, int, float]]:
        method, key = job
        secret, found = seeded_key(setup.seed, key).secret, []
        widest = faces.pixels @ method.matrix(secret, n, SIZES[-1]) if method.on_pixels else None
        for m in sizes[method]:
            inputs = faces.inputs(method, m)
            shared = inputs @ method.matrix(secret, 2 * m, m) if widest is None else widest[:, :m]
            scores = faces.scores(method, shared)
            found.append((method.name, SHARED, m, equal_error_rate(*scores)))
            if key == 0 and m == faces.fit(method, PAPER_M):
                roc[method.name] = _roc(f"{method.name}, M = {m}", scores, COLOURS[method.name])
            people = translated if method.on_pixels else faces.by_person(inputs, method.translates)
            own = [
                method.project_privately(rows, seeded_key(setup.seed, key, person).secret, inputs.shape[1], m)
                for person, rows in enumerate(people)
            ]
            found.append((method.name, OWN, m, equal_error_rate(*faces.scores(method, np.vstack(own)))))
        return found

    rates: dict[tuple[str, str], dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    jobs = [(method, key) for key in range(setup.keys) for method in METHODS]
    for found in in_parallel(run, jobs, stage(progress, 0.1, 0.95)):
        for name, scenario, m, eer in found:
            rates[name, scenario][m].append(eer)
    for m in sorted({min(m, rank) for m in SIZES}):
        rates["PCA", "unprotected"][m].append(equal_error_rate(*faces.scores(RP, faces.components[:, :m])))
    raw_scores = faces.scores(RP, faces.pixels)
    raw = equal_error_rate(*raw_scores)

    def chart(title: str, *lines: tuple[str, str]) -> Chart:
        series = [
            over_keys(line[0], [*rates[line]], np.transpose([*rates[line].values()]), COLOURS[line[0]])
            for line in lines
        ]
        x, y = Axis("M, dimensions kept", Scale.LOG), Axis("Equal error rate", percent=True, limits=(0, None))
        return Chart(title, x, y, [*series, level("Raw pixels", SIZES, raw)])

    def at_paper_m(method: Method) -> str:
        m = faces.fit(method, PAPER_M)
        return f"{method.name} {percent(float(np.mean(rates[method.name, SHARED][m])))} at M = {m}"

    rows: list[tuple[Cell, ...]] = [("Raw pixels", "unprotected", n, Share(raw), None)]
    for line, by_size in sorted(rates.items(), key=lambda item: item[0][1] == OWN):
        rows += [(*line, m, Share(np.mean(e)), Share(np.std(e)) if len(e) > 1 else None) for m, e in by_size.items()]
    return Result(
        f"Raw pixels give an equal error rate of {percent(raw)}. With a stolen key: "
        f"{', '.join(map(at_paper_m, METHODS))}.",
        "Lower is better, and a band is one standard deviation over keys. RP needs no training and approaches the "
        "raw pixels as M grows; PCA needs training, and protects nothing. A key each lowers the error, soon "
        "to zero with translation (RP and PCARP), but that measures the keys and not the faces: the stolen key is "
        "the case that counts. PCARP, MRP and BioHashing start from 2M principal components, so they stop where the "
        "training pictures run out. On its own data the paper reports 18.19% for raw pixels, 18.68% for RP at M = 200 "
        "and 17.54% for PCA at M = 100.",
        faces.description,
        [
            chart("RP against PCA (figure 6)", ("RP", SHARED), ("PCA", "unprotected")),
            chart("Stolen key (figure 8)", *((method.name, SHARED) for method in METHODS)),
            Chart(
                "ROC with a stolen key (figures 7 and 9)",
                Axis("False match rate", percent=True, limits=(0, 1)),
                Axis("Genuine acceptance rate", percent=True, limits=(0, 1.01)),
                [roc[RP.name], roc[PCARP.name], _roc("Raw pixels", raw_scores, None)],
            ),
            chart("A key each", *((method.name, OWN) for method in METHODS)),
        ],
        ("Method", "Scenario", "M", "EER", "Deviation over keys"),
        rows,
    )


def _roc(label: str, scores: tuple[Array, Array], colour: int | None) -> Series:
    curve = det_curve(*scores).thinned()
    style = Style.REFERENCE if colour is None else Style.CURVE
    return Series(label, curve.false_match, 1 - curve.false_non_match, style, colour)


def changeability(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    faces = Faces(cohort, setup.seed, 2 * setup.m)
    thresholds = np.linspace(0, 1, 51)
    variants = [(method, moved) for method in METHODS for moved in (False, True) if method.translates or not moved]
    people = {
        (method, moved): faces.by_person(faces.inputs(method, faces.fit(method, setup.m)), moved)
        for method, moved in variants
    }

    def run(job: tuple[int, Method]) -> list[Array]:
        key, method = job
        m = faces.fit(method, setup.m)
        inputs = faces.inputs(method, m)
        shared = inputs @ method.matrix(seeded_key(setup.seed, key).secret, inputs.shape[1], m)
        system, curves = -np.concatenate(faces.scores(method, shared)), []
        for moved in (False, True)[: 1 + method.translates]:
            gaps = []
            for person, rows in enumerate(people[method, moved]):
                secrets = (seeded_key(setup.seed, key, person, age).secret for age in ("old", "new"))
                old, new = (method.project_privately(rows, secret, inputs.shape[1], m) for secret in secrets)
                gaps.append(method.distances(old, new).ravel())
            limits = np.nextafter(system.min() + thresholds * np.ptp(system), np.inf)
            curves.append(share_at_or_above(np.concatenate(gaps), limits))
        return curves

    jobs = [(key, method) for key in range(setup.keys) for method in METHODS]
    runs = [curve for curves in in_parallel(run, jobs, stage(progress, 0.1, 1)) for curve in curves]
    mean = dict(zip(variants, np.reshape(runs, (setup.keys, len(variants), -1)).mean(axis=0), strict=True))

    def chart(title: str, *lines: tuple[str, Array, int]) -> Chart:
        x = Axis("Threshold, from the strictest (0) to the loosest (1)", limits=(0, 1))
        y = Axis("Changeability", percent=True, limits=(0, 1.03))
        return Chart(title, x, y, [Series(label, thresholds, curve, Style.CURVE, hue) for label, curve, hue in lines])

    charts = [
        chart(
            f"{method.name}, M = {faces.fit(method, setup.m)} (figure 10)",
            ("With translation", mean[method, True], 0),
            ("Without", mean[method, False], 1),
        )
        for method in (RP, PCARP)
    ]
    others = [(method.name, mean[method, False], COLOURS[method.name]) for method in METHODS[2:]]
    lowest = {variant: percent(float(curve.min())) for variant, curve in mean.items()}
    return Result(
        f"With translation, changeability never falls below {lowest[RP, True]} for RP and {lowest[PCARP, True]} for "
        f"PCARP. Without it, it falls to {lowest[RP, False]} and {lowest[PCARP, False]} at the loosest threshold.",
        "Each person's pictures under an old key are compared with their pictures under a new one, and changeability "
        "is the share that do not match. The threshold runs from the smallest distance between any two test pictures "
        "to the largest. Translation makes templates so long that a new key throws them far apart at any threshold. "
        "MRP and BioHashing compare angles and signs, so they cannot use it.",
        faces.description,
        [*charts, chart(f"MRP and BioHashing, M = {faces.fit(PCARP, setup.m)}", *others)],
        ("Threshold", *(f"{method.name}{', translated' * moved}" for method, moved in variants)),
        [(round(float(at), 2), *map(Share, shares)) for at, *shares in zip(thresholds, *mean.values(), strict=True)],
    )
