"""Whether someone who holds two templates and no key can tell that they are of one person."""

import functools
from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import pdist

from reguise.arrays import Array
from reguise.lab.bench import Cohort
from reguise.lab.catalogue import Setup
from reguise.lab.metrics import linkability
from reguise.lab.progress import Progress, in_parallel, staged
from reguise.lab.results import Axis, Cell, Chart, Result, Series, Style
from reguise.lab.seeds import seeded_key
from reguise.lab.variants import Rotation, scheme_of
from reguise.protection.layers import Layers, Wrap

TARGET = 0.05
PROJECTIONS = 4
"""Drawing a projection for every template would be slow. Sharing a few can only help the linker."""
INTERNAL_ROWS = 32
FRESH, REISSUED, CONTROL = "Fresh enrolments", "Reissues", "Control: reissues with no offset"

LINKS: dict[str, tuple[Callable[[Array], Array], int]] = {
    "Distance": (np.ravel, 1),
    "Length": (lambda template: np.linalg.norm(template, axis=1), 1),
    "Internal distances": (lambda template: pdist(template[:INTERNAL_ROWS]), 2),
}
"""What a linker takes from each template before measuring how far apart they are, and the rows that it needs."""


def unlinkability(setup: Setup, cohort: Cohort, progress: Progress) -> Result:
    people, scheme = cohort.complete(), scheme_of(cohort.engine)
    matchers = [scheme.under(seeded_key(setup.seed, "projection", place)) for place in range(PROJECTIONS)]
    captures = [[person.enrolment.features, person.usable[0]] for person in people]

    @functools.cache
    def projected(person: int, capture: int, place: int) -> Array:
        return matchers[place].layers.reveal(matchers[place].protect(captures[person][capture]))  # type: ignore[arg-type]

    shape = projected(0, 0, 0).shape
    links = {name: take for name, (take, rows) in LINKS.items() if shape[0] >= rows}
    turn = Rotation(seeded_key(setup.seed, "control"), shape[1])

    def pairs_of(job: tuple[int, int]) -> dict[str, tuple[Array, Array]]:
        round_, person = divmod(job[1], len(people))
        first, second, renewed = (seeded_key(setup.seed, *job, which) for which in range(3))
        template = Layers(first, shape).conceal(projected(person, 0, round_ % PROJECTIONS))
        again = Layers(second, shape).conceal(projected(person, 1, (round_ + 1) % PROJECTIONS))
        unwrapped = Wrap(first.wrap, shape).take_off(template)
        return {
            FRESH: (template, again),
            REISSUED: (template, Wrap(renewed.wrap, shape).put_on(unwrapped)),
            CONTROL: (unwrapped, turn.conceal(unwrapped)),
        }

    runs: dict[tuple[str, str], list[tuple[float, float]]] = {}
    owner = np.arange(setup.pairs) % len(people)
    for key, part in staged(range(setup.keys), progress):
        made = in_parallel(pairs_of, [(key, pair) for pair in range(setup.pairs)], part)
        for case in (FRESH, REISSUED, CONTROL):
            for name, take in links.items():
                old, new = (np.array([take(pair[case][side]) for pair in made]) for side in (0, 1))
                mated = np.linalg.norm(old - new, axis=1)
                # Two samples of strangers: each template against the next person's, and against the last one's.
                strangers, others = (
                    np.linalg.norm(old - np.roll(new, step, axis=0), axis=1)[owner != np.roll(owner, step)]
                    for step in (1, -1)
                )
                runs.setdefault((case, name), []).append(
                    (linkability(mated, strangers), linkability(others, strangers))
                )
    mean = {line: np.mean(found, axis=0).tolist() for line, found in runs.items()}
    rows: list[tuple[Cell, ...]] = [
        (*line, *(round(v, 3) for v in (d, base, d - base))) for line, (d, base) in mean.items()
    ]
    worst = max(d - base for (case, _), (d, base) in mean.items() if case != CONTROL)
    control = max(d for (case, _), (d, _) in mean.items() if case == CONTROL)

    def chart(case: str) -> Chart:
        bars = [
            Series(label, range(len(links)), [mean[case, name][column] for name in links], Style.BARS, colour)
            for column, (label, colour) in enumerate(
                (("One person's", int(case == CONTROL)), ("Two unrelated samples", None))
            )
        ]
        return Chart(case, Axis("What the linker compares"), Axis("D-sys", limits=(0, 1.08)), bars, categories=[*links])

    return Result(
        f"D-sys is at most {worst:z.3f} above what two unrelated samples give, which "
        f"{'meets' if worst <= TARGET else 'misses'} the target of {TARGET}. "
        f"Without the offset it would reach {control:.2f}.",
        "D-sys (Gomez-Barrero et al.) is 0 when one person's two templates look just like two strangers', and 1 when "
        "they can always be told apart. A finite sample never gives 0, so compare each bar with the grey one beside "
        "it. The control shows that the test can find a leak: a rotation alone keeps lengths, which give the person "
        "away.",
        f"{cohort.description} {setup.pairs:,} pairs in each sample.",
        [chart(case) for case in (FRESH, REISSUED, CONTROL)],
        ("Templates", "Link", "D-sys", "Unrelated samples", "Excess"),
        rows,
    )
