"""Whether someone who holds two templates and no key can tell that they are of one person."""

import functools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist

from reguise.arrays import Array
from reguise.lab.accuracy.metrics import Indices, equal_error_rate, linkability, local_linkability
from reguise.lab.choices import Setup
from reguise.lab.data.datasets import Dataset
from reguise.lab.data.seeds import seeded_key
from reguise.lab.output.results import Axis, Chart, Result, Series, Share, Style, bins_for, histogram
from reguise.lab.progress import Progress, in_parallel, staged, tracked
from reguise.lab.schemes.pairing import pair
from reguise.lab.schemes.variants import Projecting, VectorScheme, costly, shape_of
from reguise.protection import matrices
from reguise.protection.layers import Layers, NoLayers
from reguise.protection.prp import PRP
from reguise.protection.translated_rp import TranslatedRP

PROJECTIONS = 4
"""Drawing a projection for every template would be slow. Sharing a few can only help the linker."""
INTERNAL_ROWS = 32
COSTLY_KEYS = 16
BLOCK = 256
FRESH, REISSUED, CONTROL = CASES = "Fresh enrolments", "Reissues", "Control: reissues with no offset"
SAME_KEY = "Control: one key for both"

RowGaps = Callable[[Array, Array], Array]
"""How far each row of one array is from the same row of another."""


def _distances(old: Array, new: Array) -> Array:
    return np.asarray(np.linalg.norm(old.astype(np.float64) - new, axis=1))


@dataclass(frozen=True)
class Link:
    """What a linker takes from each template before measuring how far apart they are."""

    name: str
    take: Callable[[Array], Array]
    least_rows: int = 1


LINKS = (
    Link("Distance", np.ravel),
    Link("Length", lambda template: np.linalg.norm(template.astype(np.float64), axis=1)),
    Link("Sorted values", lambda template: np.sort(template, axis=None)),
    Link("Internal distances", lambda template: pdist(template[:INTERNAL_ROWS]), least_rows=2),
)


@dataclass(frozen=True)
class Gaps:
    """How far apart pairs of templates are: one person's, and two unrelated samples of strangers'."""

    mated: Array
    strangers: Array
    others: Array

    @classmethod
    def between(cls, old: Array, new: Array, people: int, gaps: RowGaps = _distances) -> "Gaps":
        """The rows go round the people in turn, so a step that is not a multiple of their number finds a stranger."""
        owner = np.arange(len(old)) % people
        strangers, others = (
            gaps(old, np.roll(new, step, axis=0))[owner != np.roll(owner, step)]
            for step in (1, 3 if people == 2 else 2)
        )
        return cls(gaps(old, new), strangers, others)

    @property
    def d_sys(self) -> tuple[float, float]:
        """Of one person's pairs against strangers', and of the two unrelated samples."""
        return linkability(self.mated, self.strangers), linkability(self.others, self.strangers)


Found = dict[str, dict[str, list[Gaps]]]
"""By case and then by link, the gaps under each key."""
Captures = list[tuple[Array, Array]]
"""Two of each person."""


def _wrapped(setup: Setup, scheme: Projecting, captures: Captures, progress: Progress) -> Found:
    shape = shape_of(scheme)
    keys = (seeded_key(setup.seed, "projection", place) for place in range(PROJECTIONS))
    matchers = [replace(scheme.under(key), layers=NoLayers()) for key in keys]
    links = [link for link in LINKS if shape[0] >= link.least_rows]
    turn = matrices.orthonormal(seeded_key(setup.seed, "control").wrap, "rotation", scheme.m, scheme.m)

    @functools.cache
    def projected(person: int, capture: int, place: int) -> Array:
        return matchers[place % PROJECTIONS].protect(captures[person][capture])

    def pairs_of(job: tuple[int, int]) -> dict[str, tuple[Array, Array]]:
        round_, person = divmod(job[1], len(captures))
        first, second = (Layers(seeded_key(setup.seed, *job, which), shape) for which in range(2))
        template = first.conceal(projected(person, 0, round_ % PROJECTIONS))
        unwrapped = first.wrap.take_off(template)
        return {
            FRESH: (template, second.conceal(projected(person, 1, (round_ + 1) % PROJECTIONS))),
            REISSUED: (template, second.wrap.put_on(unwrapped)),
            CONTROL: (unwrapped, unwrapped @ turn),
        }

    found: Found = {case: defaultdict(list) for case in CASES}
    for key, part in staged(range(setup.keys), progress):
        made = in_parallel(pairs_of, [(key, place) for place in range(setup.pairs)], part)
        for case in CASES:
            for link in links:
                old, new = (np.array([link.take(both[case][side]) for both in made]) for side in (0, 1))
                found[case][link.name].append(Gaps.between(old, new, len(captures)))
    return found


def _on_vectors(setup: Setup, scheme: VectorScheme, captures: Captures, progress: Progress) -> Found:
    """Such a scheme cannot reissue. Where keys are costly, each side shares a few, which can only help the linker."""
    found: Found = {FRESH: defaultdict(list), SAME_KEY: defaultdict(list)}
    matcher, keys = scheme.under(seeded_key(setup.seed)), COSTLY_KEYS if costly(scheme) else setup.pairs

    def by_own_measure(old: Array, new: Array) -> Array:
        blocks = (slice(at, at + BLOCK) for at in range(0, len(old), BLOCK))
        return -np.concatenate([matcher.protection.link(old[rows], new[rows]).diagonal() for rows in blocks])

    def protected(side: int, holders: Indices, *labels: int) -> Array:
        made: dict[int, Array] = {}
        for holder in np.unique(holders).tolist():
            rows = np.flatnonzero(holders == holder).tolist()
            features = np.concatenate([captures[row % len(captures)][side] for row in rows])
            made.update(zip(rows, scheme.under(seeded_key(setup.seed, *labels, holder)).protect(features), strict=True))
        return np.array([made[row] for row in range(setup.pairs)])

    for key in tracked(range(setup.keys), progress):
        random = np.random.default_rng((setup.seed, key))
        sides = {
            FRESH: [protected(side, random.permutation(setup.pairs) % keys, key, side) for side in (0, 1)],
            SAME_KEY: [protected(side, np.zeros(setup.pairs, np.intp), key) for side in (0, 1)],
        }
        for case, (old, new) in sides.items():
            for link in (link for link in LINKS if link.least_rows == 1):
                taken = (np.array([link.take(row[None]) for row in side]) for side in (old, new))
                found[case][link.name].append(Gaps.between(next(taken), next(taken), len(captures)))
            found[case]["Its own score"].append(Gaps.between(old, new, len(captures), by_own_measure))
    return found


def _bars(case: str, d_sys: dict[str, list[float]]) -> Chart:
    own, unrelated = np.transpose([*d_sys.values()])
    bars = [
        Series("One person's", range(len(d_sys)), own, Style.BARS, 0),
        Series("Two unrelated samples", range(len(d_sys)), unrelated, Style.BARS),
    ]
    return Chart(case, Axis("What the linker compares"), Axis("D-sys", limits=(0, 1.08)), bars, categories=[*d_sys])


def _pooled(runs: list[Gaps]) -> tuple[Array, Array]:
    return np.concatenate([run.mated for run in runs]), np.concatenate([run.strangers for run in runs])


def _local(case: str, link: str, runs: list[Gaps]) -> Chart:
    """The two humps, each scaled to a height of 1, under D(s)."""
    mated, strangers = _pooled(runs)
    usual = abs(strangers.mean()) or 1.0
    mated, strangers = mated / usual, strangers / usual
    edges = bins_for(mated, strangers)
    middles, local, _ = local_linkability(mated, strangers)
    humps = [histogram("Non-mated", strangers, edges, 1), histogram("Mated", mated, edges, 0)]
    series = [replace(hump, y=np.asarray(hump.y) / np.max(hump.y)) for hump in humps]
    x, y = Axis("s, the gap ÷ non-mated mean"), Axis("D(s), and scaled density", limits=(0, 1.05))
    title = f"{case.partition(':')[0]}: {link.lower()}"
    return Chart(title, x, y, [*series, Series("D(s)", middles, local, Style.MEASURED, 2)])


def unlinkability(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    pairing = pair(dataset, setup.scheme, setup.m, setup.seed)
    people, scheme = pairing.dataset.complete(), pairing.scheme
    captures = [(each.enrolment.features, each.usable[0]) for each in people if each.enrolment.features is not None]
    if isinstance(scheme, VectorScheme):
        found, without = _on_vectors(setup, scheme, captures, progress), "Under one key"
    else:
        assert isinstance(scheme, TranslatedRP | PRP)
        found, without = _wrapped(setup, scheme, captures, progress), "Without the offset"
    d_sys = {
        case: {link: np.mean([run.d_sys for run in runs], axis=0).tolist() for link, runs in by_link.items()}
        for case, by_link in found.items()
    }
    best = {case: max(links, key=lambda link: np.subtract(*links[link])) for case, links in d_sys.items()}
    *real, control = best
    worst = max(real, key=lambda case: np.subtract(*d_sys[case][best[case]]))
    linked, by_chance = d_sys[worst][best[worst]]
    return Result(
        f"The best link, by {best[worst].lower()}, gives a D-sys of {linked:.2f}, where two unrelated samples give "
        f"{by_chance:.2f}. {without} it would reach {d_sys[control][best[control]][0]:.2f}.",
        "D-sys (Gomez-Barrero et al.) is 0 when one person's two templates look just like strangers', and 1 when they "
        "can always be told apart. A finite sample never gives 0, so compare each bar with the grey one beside it. "
        "The control shows that the test can find a leak. It tries only these links, and another may do better.",
        f"{pairing.description} {setup.pairs:,} pairs in each sample.",
        [
            *(_bars(case, links) for case, links in d_sys.items()),
            *(_local(case, link, found[case][link]) for case, link in best.items()),
        ],
        ("Templates", "Link", "D-sys", "Unrelated samples", "Excess", "FCMR = FNCMR"),
        [
            (
                case,
                link,
                *(round(value, 3) for value in (own, unrelated, own - unrelated)),
                Share(equal_error_rate(*map(np.negative, _pooled(found[case][link])))),
            )
            for case, links in d_sys.items()
            for link, (own, unrelated) in links.items()
        ],
    )
