"""Whether someone who holds two templates and no key can tell that they are of one person."""

import functools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist

from reguise.arrays import Array
from reguise.lab.bench import Cohort
from reguise.lab.catalogue import Setup
from reguise.lab.metrics import linkability
from reguise.lab.progress import Progress, in_parallel, staged
from reguise.lab.results import Axis, Chart, Result, Series, Style, bins_for, histogram
from reguise.lab.seeds import seeded_key
from reguise.lab.variants import Rotation, scheme_of, shape_of
from reguise.protection.layers import Layers, NoLayers

TARGET = 0.05
ENOUGH_PAIRS = 1000
"""With fewer, over all the keys, chance alone can carry an estimate past the target."""
PROJECTIONS = 4
"""Drawing a projection for every template would be slow. Sharing a few can only help the linker."""
INTERNAL_ROWS = 32
FRESH, REISSUED, CONTROL = CASES = "Fresh enrolments", "Reissues", "Control: reissues with no offset"


@dataclass(frozen=True)
class Link:
    """What a linker takes from each template before measuring how far apart they are."""

    name: str
    take: Callable[[Array], Array]
    least_rows: int = 1


LINKS = (
    Link("Distance", np.ravel),
    Link("Length", lambda template: np.linalg.norm(template, axis=1)),
    Link("Internal distances", lambda template: pdist(template[:INTERNAL_ROWS]), least_rows=2),
)


@dataclass(frozen=True)
class Gaps:
    """How far apart pairs of templates are: one person's, and two unrelated samples of strangers'."""

    mated: Array
    strangers: Array
    others: Array

    @classmethod
    def between(cls, old: Array, new: Array, people: int) -> "Gaps":
        """The rows go round the people in turn, so a step that is not a multiple of their number finds a stranger."""
        owner = np.arange(len(old)) % people
        strangers, others = (
            np.linalg.norm(old - np.roll(new, step, axis=0), axis=1)[owner != np.roll(owner, step)]
            for step in (1, 3 if people == 2 else 2)
        )
        return cls(np.linalg.norm(old - new, axis=1), strangers, others)

    @property
    def d_sys(self) -> tuple[float, float]:
        """Of one person's pairs against strangers', and of the two unrelated samples."""
        return linkability(self.mated, self.strangers), linkability(self.others, self.strangers)


def _measure(setup: Setup, cohort: Cohort, progress: Progress) -> dict[str, dict[str, list[Gaps]]]:
    """By case and then by link, the gaps under each key."""
    people, scheme = cohort.complete(), scheme_of(cohort.engine)
    shape = shape_of(scheme)
    keys = (seeded_key(setup.seed, "projection", place) for place in range(PROJECTIONS))
    matchers = [replace(scheme.under(key), layers=NoLayers()) for key in keys]
    captures = [(p.enrolment.features, p.usable[0]) for p in people if p.enrolment.features is not None]
    links = [link for link in LINKS if shape[0] >= link.least_rows]
    turn = Rotation(seeded_key(setup.seed, "control"), scheme.m)

    @functools.cache
    def projected(person: int, capture: int, place: int) -> Array:
        return matchers[place % PROJECTIONS].protect(captures[person][capture])

    def pairs_of(job: tuple[int, int]) -> dict[str, tuple[Array, Array]]:
        round_, person = divmod(job[1], len(people))
        first, second = (Layers(seeded_key(setup.seed, *job, which), shape) for which in range(2))
        template = first.conceal(projected(person, 0, round_ % PROJECTIONS))
        unwrapped = first.wrap.take_off(template)
        return {
            FRESH: (template, second.conceal(projected(person, 1, (round_ + 1) % PROJECTIONS))),
            REISSUED: (template, second.wrap.put_on(unwrapped)),
            CONTROL: (unwrapped, turn.conceal(unwrapped)),
        }

    found: dict[str, dict[str, list[Gaps]]] = {case: defaultdict(list) for case in CASES}
    for key, part in staged(range(setup.keys), progress):
        made = in_parallel(pairs_of, [(key, pair) for pair in range(setup.pairs)], part)
        for case in CASES:
            for link in links:
                old, new = (np.array([link.take(pair[case][side]) for pair in made]) for side in (0, 1))
                found[case][link.name].append(Gaps.between(old, new, len(people)))
    return found


def _bars(case: str, d_sys: dict[str, list[float]]) -> Chart:
    own, unrelated = np.transpose([*d_sys.values()])
    bars = [
        Series("One person's", range(len(d_sys)), own, Style.BARS, 0),
        Series("Two unrelated samples", range(len(d_sys)), unrelated, Style.BARS),
    ]
    return Chart(case, Axis("What the linker compares"), Axis("D-sys", limits=(0, 1.08)), bars, categories=[*d_sys])


def _humps(case: str, runs: list[Gaps]) -> Chart:
    mated, strangers = np.concatenate([run.mated for run in runs]), np.concatenate([run.strangers for run in runs])
    mated, strangers = mated / strangers.mean(), strangers / strangers.mean()
    edges = bins_for(mated, strangers)
    series = [histogram("Strangers'", strangers, edges, 1), histogram("One person's", mated, edges, 0)]
    return Chart(f"{case.partition(':')[0]}: lengths", Axis("Gap in length ÷ strangers' mean"), Axis("Density"), series)


def unlinkability(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    found = _measure(setup, cohort, progress)
    d_sys = {
        case: {link: np.mean([run.d_sys for run in runs], axis=0).tolist() for link, runs in by_link.items()}
        for case, by_link in found.items()
    }
    worst = max(own - unrelated for case in (FRESH, REISSUED) for own, unrelated in d_sys[case].values())
    control = max(own for own, _ in d_sys[CONTROL].values())
    noisy = " So few pairs leave that to chance." if setup.keys * setup.pairs < ENOUGH_PAIRS else ""
    return Result(
        f"D-sys is at most {max(worst, 0):.3f} above what two unrelated samples give, which "
        f"{'meets' if worst <= TARGET else 'misses'} the target of {TARGET}.{noisy} "
        f"Without the offset it would reach {control:.2f}.",
        "D-sys (Gomez-Barrero et al.) is 0 when one person's two templates look just like two strangers', so that "
        "the humps coincide, and 1 when they can always be told apart. A finite sample never gives 0, so compare "
        "each bar with the grey one beside it. The control shows that the test can find a leak: a rotation alone "
        "keeps lengths, which give the person away.",
        f"{cohort.description} {setup.pairs:,} pairs in each sample. Fresh enrolments and reissues use the same wraps.",
        [*(_bars(case, d_sys[case]) for case in CASES), *(_humps(case, found[case]["Length"]) for case in CASES)],
        ("Templates", "Link", "D-sys", "Unrelated samples", "Excess"),
        [
            (case, link, round(own, 3), round(unrelated, 3), round(own - unrelated, 3))
            for case in CASES
            for link, (own, unrelated) in d_sys[case].items()
        ],
    )
