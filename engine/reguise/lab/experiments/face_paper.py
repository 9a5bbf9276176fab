"""Section IV of Wang and Plataniotis: every test picture is compared with every other."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reguise.arrays import Array
from reguise.face import pixels
from reguise.lab.accuracy.metrics import det_curve, equal_error_rate, share_at_or_above
from reguise.lab.choices import PAPERS_FOUR, Setup
from reguise.lab.data.datasets import Dataset
from reguise.lab.data.seeds import generator_of, seeded_key
from reguise.lab.output.results import Axis, Cell, Chart, Result, Scale, Series, Share, Style, level, over_keys
from reguise.lab.output.wording import percent
from reguise.lab.progress import Progress, in_parallel, stage
from reguise.lab.schemes.own import OwnScheme
from reguise.lab.schemes.pairing import as_vectors, halves, method_of, training_rows
from reguise.lab.schemes.paper import METHODS, PCARP, RP, Measure, Method, colour_of
from reguise.lab.schemes.training import LONGEST_EMBEDDING, Eigenfaces, principal_components
from reguise.lab.schemes.variants import PAPER_M

SIZES = (2, 5, 10, 20, 50, 100, 200, 400)
SHARED, OWN = "stolen-key", "own-key"

Contender = Method | OwnScheme
Compare = Callable[[Array, Array], Array]
Protected = tuple[Array, Array]
"""The same pictures as templates and as probes."""


class SplitFaces:
    """Half of the people train the schemes, and the other half are tested."""

    def __init__(self, dataset: Dataset, setup: Setup, components: int) -> None:
        training, testing = halves(as_vectors(dataset), setup.seed)
        self.raw = np.concatenate([features for each in testing.subjects for features in each.usable])
        self.raw_name = "Raw pixels" if self.raw.shape[1] == pixels.LENGTH else "Raw features"
        self._training = training_rows(training)
        self.components = Eigenfaces.of(self._training[0], components)(self.raw)
        self.contenders: list[Contender] = [*METHODS.values()]
        self.contenders += [] if setup.scheme == PAPERS_FOUR else filter(None, [method_of(setup.scheme)])
        self.description = testing.description
        self._seed, self._counts = setup.seed, [len(each.usable) for each in testing.subjects]
        person = np.repeat(np.arange(len(self._counts)), self._counts)
        self._same = np.triu(person[:, None] == person, 1)
        self._different = np.triu(person[:, None] != person, 1)
        self._coordinates: dict[tuple[Method, int], list[Array]] = {}
        self._inputs: dict[tuple[Contender, int], Array] = {}

    def capped(self, method: Contender, m: int) -> int:
        """`m`, or less if there are not that many features, or not 2M principal components."""
        return min(m, self.components.shape[1] // 2 if self._reduces(method) else self.raw.shape[1]) or 1

    def _reduces(self, method: Contender) -> bool:
        return method.fit is principal_components and self.raw.shape[1] > LONGEST_EMBEDDING

    def inputs(self, method: Contender, m: int) -> Array:
        if self._reduces(method):
            return self.components[:, : 2 * m]  # One PCA serves every M.
        if (method, m) not in self._inputs:
            self._inputs[method, m] = method.fit(*self._training, m)(self.raw) if method.fit else self.raw
        return self._inputs[method, m]

    def scores(self, compare: Compare, templates: Array, probes: Array | None = None) -> tuple[Array, Array]:
        """Genuine and impostor."""
        scores = compare(templates, templates if probes is None else probes)
        return scores[self._same], scores[self._different]

    def under_one_key(self, method: Contender, sizes: Sequence[int], key: int) -> Iterator[tuple[Protected, Compare]]:
        """Everyone's pictures at each M. RP's smaller matrices are parts of its largest, to draw only one."""
        widest = None
        for m in sizes:
            inputs, random = self.inputs(method, m), generator_of(seeded_key(self._seed, key))
            if method is RP:
                widest = RP(inputs.shape[1], sizes[-1], random).protect(inputs) if widest is None else widest
                yield (widest[:, :m], widest[:, :m]), RP.measure.similarity
            else:
                protection = method(inputs.shape[1], m, random)
                yield (protection.protect(inputs), protection.probe(inputs)), protection.compare

    def under_own_keys(self, method: Contender, m: int, *labels: int | str) -> list[Protected]:
        """Each person's pictures, under a key that nobody else has."""
        inputs = self.inputs(method, m)
        n, people = inputs.shape[1], np.split(inputs, np.cumsum(self._counts)[:-1])
        keys = [generator_of(seeded_key(self._seed, *labels, person)) for person in range(len(people))]
        if isinstance(method, OwnScheme):
            keyed = zip((method(n, m, random) for random in keys), people, strict=True)
            return [(protection.protect(rows), protection.probe(rows)) for protection, rows in keyed]
        if (method, n) not in self._coordinates:
            self._coordinates[method, n] = [method.own_coordinates(rows) for rows in people]
        pairs = zip(self._coordinates[method, n], keys, strict=True)
        return [(each, each) for each in (method.protect_privately(rows, n, m, random) for rows, random in pairs)]


def accuracy(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    faces = SplitFaces(dataset, setup, 2 * SIZES[-1])
    roc: dict[str, Series] = {}

    def run(job: tuple[Contender, int]) -> list[tuple[str, str, int, float]]:
        method, key = job
        sizes, found = sorted({faces.capped(method, m) for m in SIZES}), []
        for m, (protected, compare) in zip(sizes, faces.under_one_key(method, sizes, key), strict=True):
            scores = faces.scores(compare, *protected)
            own = map(np.vstack, zip(*faces.under_own_keys(method, m, key), strict=True))
            found.append((method.name, SHARED, m, equal_error_rate(*scores)))
            found.append((method.name, OWN, m, equal_error_rate(*faces.scores(compare, *own))))
            if key == 0 and m == faces.capped(method, PAPER_M):
                roc[method.name] = _roc(f"{method.name}, M = {m}", scores, colour_of(method.name))
        return found

    rates: dict[tuple[str, str], dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    jobs = [(method, key) for key in range(setup.keys) for method in faces.contenders]
    for found in in_parallel(run, jobs, stage(progress, 0.1, 0.95)):
        for name, scenario, m, eer in found:
            rates[name, scenario][m].append(eer)
    for m in sorted({min(m, faces.components.shape[1]) for m in SIZES}):
        scores = faces.scores(Measure.EUCLIDEAN.similarity, faces.components[:, :m])
        rates["PCA", "unprotected"][m].append(equal_error_rate(*scores))
    raw_scores = faces.scores(Measure.EUCLIDEAN.similarity, faces.raw)
    raw = equal_error_rate(*raw_scores)

    def chart(title: str, *lines: tuple[str, str]) -> Chart:
        series = [
            over_keys(line[0], [*rates[line]], np.transpose([*rates[line].values()]), colour_of(line[0]))
            for line in lines
        ]
        # From zero only where some line gets there, or the few points between the others could not be seen.
        y = Axis("Equal error rate", percent=True, limits=(0 if lines[0][1] == OWN or not raw else None, None))
        baseline = level(faces.raw_name, [*rates[RP.name, SHARED]], raw)
        return Chart(title, Axis("M, dimensions kept", Scale.LOG), y, [*series, baseline])

    def roc_chart(title: str, *series: Series) -> Chart:
        x = Axis("False match rate", Scale.LOG, percent=True, limits=(max(1e-4, 0.9 / raw_scores[1].size), 1))
        return Chart(title, x, Axis("Genuine acceptance rate", percent=True, limits=(0, 1.01)), series)

    def at_paper_m(method: Contender) -> str:
        m = faces.capped(method, PAPER_M)
        return f"{method.name} {percent(float(np.mean(rates[method.name, SHARED][m])))} at M = {m}"

    rows: list[tuple[Cell, ...]] = [(faces.raw_name, "unprotected", faces.raw.shape[1], Share(raw), None)]
    for line, by_size in sorted(rates.items(), key=lambda item: item[0][1] == OWN):
        rows += [(*line, m, Share(np.mean(e)), Share(np.std(e)) if len(e) > 1 else None) for m, e in by_size.items()]
    rocs = [roc[method.name] for method in (RP, PCARP, *faces.contenders[len(METHODS) :])]
    return Result(
        f"{faces.raw_name} give an equal error rate of {percent(raw)}. With a stolen key: "
        f"{', '.join(map(at_paper_m, faces.contenders))}.",
        "Lower is better, and any band is one standard deviation over keys. RP needs no training and approaches the "
        "raw pixels as M grows; PCA needs training, and protects nothing. A key each lowers the error, soon "
        "to zero with translation (RP and PCARP), but that measures the keys and not the faces: the stolen key is "
        "the case that counts. PCARP, MRP and BioHashing start from 2M principal components, so they stop where the "
        "training pictures run out. On its own data the paper reports 18.19% for raw pixels, 18.68% for RP at M = 200 "
        "and 17.54% for PCA at M = 100.",
        faces.description,
        [
            chart("RP against PCA (figure 6)", (RP.name, SHARED), ("PCA", "unprotected")),
            roc_chart("RP against no projection (figure 7)", rocs[0], _roc(faces.raw_name, raw_scores, None)),
            chart("Stolen key (figure 8)", *((method.name, SHARED) for method in faces.contenders)),
            roc_chart("RP against PCARP (figure 9)", *rocs),
            chart("A key each", *((method.name, OWN) for method in faces.contenders)),
        ],
        ("Method", "Scenario", "M", "EER", "Deviation over keys"),
        rows,
    )


def _roc(label: str, scores: tuple[Array, Array], colour: int | None) -> Series:
    curve, style = det_curve(*scores), Style.REFERENCE if colour is None else Style.CURVE
    return Series(label, curve.false_match, 1 - curve.false_non_match, style, colour, thresholds=curve.thresholds)


def changeability(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    faces, thresholds = SplitFaces(dataset, setup, 2 * setup.m), np.linspace(0, 1, 51)
    variants: dict[str, Contender] = {}
    for method in faces.contenders:
        if isinstance(method, Method) and method.translation:
            variants |= {method.name: method.untranslated(), f"{method.name}, translated": method}
        else:
            variants[method.name] = method

    def run(job: tuple[int, Contender]) -> Array:
        key, method = job
        m = faces.capped(method, setup.m)
        protected, compare = next(faces.under_one_key(method, [m], key))
        system = -np.concatenate(faces.scores(compare, *protected))
        old, new = (faces.under_own_keys(method, m, key, age) for age in ("old", "new"))
        gaps = np.concatenate([-compare(was[0], now[1]).ravel() for was, now in zip(old, new, strict=True)])
        return share_at_or_above(gaps, np.nextafter(system.min() + thresholds * np.ptp(system), np.inf))

    jobs = [(key, method) for key in range(setup.keys) for method in variants.values()]
    runs = np.reshape(in_parallel(run, jobs, stage(progress, 0.1, 1)), (setup.keys, len(variants), -1))
    mean = dict(zip(variants, runs.mean(axis=0), strict=True))

    def chart(title: str, *lines: tuple[str, Array, int]) -> Chart:
        x = Axis("Threshold, from the strictest (0) to the loosest (1)", limits=(0, 1))
        y = Axis("Changeability", percent=True, limits=(0, 1.03))
        return Chart(title, x, y, [Series(label, thresholds, curve, Style.CURVE, hue) for label, curve, hue in lines])

    charts = [
        chart(
            f"{method.name}, M = {faces.capped(method, setup.m)} (figure 10)",
            ("With translation", mean[f"{method.name}, translated"], 0),
            ("Without", mean[method.name], 1),
        )
        for method in (RP, PCARP)
    ]
    others = [
        (f"{method.name}, M = {faces.capped(method, setup.m)}", mean[method.name], colour_of(method.name))
        for method in faces.contenders
        if method not in (RP, PCARP)
    ]
    lowest = {variant: percent(float(curve.min())) for variant, curve in mean.items()}
    own = "".join(f" For {each.name} it falls to {lowest[each.name]}." for each in faces.contenders[len(METHODS) :])
    return Result(
        f"With translation, changeability never falls below {lowest['RP, translated']} for RP and "
        f"{lowest['PCARP, translated']} for PCARP. Without it, it falls to {lowest['RP']} and {lowest['PCARP']} at the "
        f"loosest threshold.{own}",
        "Each person's pictures under an old key are compared with their pictures under a new one, and changeability "
        "is the share that do not match. The threshold runs from the best score between any two test pictures "
        "to the worst. Translation makes templates so long that a new key throws them far apart at any threshold. "
        "MRP and BioHashing compare angles and signs, so they cannot use it.",
        faces.description,
        [*charts, chart("Other schemes", *others)],
        ("Threshold", *variants),
        [(round(float(at), 2), *map(Share, shares)) for at, *shares in zip(thresholds, *mean.values(), strict=True)],
    )
