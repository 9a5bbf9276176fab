"""The face paper's three attacks (section III-D), on the templates that an engine or any other scheme stores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reguise.arrays import Array, unit
from reguise.face import pixels
from reguise.lab.attacks import inversion
from reguise.lab.attacks.inversion import Leak, templates_of
from reguise.lab.attacks.reconstructions import Reconstructions, attacked, victims_and_examples
from reguise.lab.choices import Setup
from reguise.lab.data.datasets import Dataset
from reguise.lab.data.seeds import seeded_key, seeded_normals
from reguise.lab.experiments import formulas
from reguise.lab.output.results import Axis, Chart, Result, Scale, Series, Style, over_keys
from reguise.lab.progress import Progress, tracked
from reguise.lab.schemes.variants import Keyed, Projecting, VectorMatcher, VectorScheme, costly, shape_of, width_of
from reguise.plurals import counted
from reguise.protection.keys import PresentedKey
from reguise.protection.layers import Layers
from reguise.protection.prp import PRP

PIXEL_SIZES = (10, 25, 50, 100, 200)
MOST_LEAKS = 200
MOST_MADE_UP = 1024
ESTIMATED, REGRESSED, EACH, GUESS = "Estimated R", "Direct regression", "A key each", "Average of the known"
ALONE, KEY, GUIDED, AVERAGE = "Template alone", "Key", "Key and examples", "Average of the examples"
FRESH, REISSUED = "Fresh projections", "Reissues (Reguise)"
PAIRS = Axis("Known pairs, of features and template", Scale.LOG)


def correlation(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    pairing = attacked(dataset, setup.scheme, setup.m, setup.seed)
    victims, known = victims_and_examples(pairing.dataset, setup.seed)
    found = Reconstructions(pairing, victims, setup)
    scheme, n = found.scheme, width_of(found.scheme)
    most = len(known)
    counts = np.unique(np.geomspace(min(2, most), most, 6).round().astype(int)).tolist()
    # The victims get negative numbers, so that none shares a key with a known person.
    files = [*known, *((-1 - victim, features) for victim, features in enumerate(found.enrolments))]
    # R needs N independent vectors, of anything at all. Where the people run out, made-up ones carry the curve on.
    extra = [] if isinstance(scheme, PRP) or n > MOST_MADE_UP else np.geomspace(most, max(most, 2 * n), 5)[1:].tolist()
    pairs = sorted({*counts, *map(round, extra)})
    made_up = unit(seeded_normals((pairs[-1] - most, 1, n), setup.seed, "made up"))
    inputs = [*(features for _, features in known), *made_up]
    targets = np.array([*map(found.inverter.target, inputs)])
    closeness: list[list[float]] = []
    for key in tracked(range(setup.keys), progress):
        common = scheme.under(seeded_key(setup.seed, key))
        shared, stolen = templates_of(common, inputs), templates_of(common, found.enrolments)
        own = _under_own_keys(scheme, common, files, setup.seed, key)
        truth = found.inverter.stored_matrix(common)
        closeness.append([])
        for count in pairs:
            seen = targets[:count]
            matrix = inversion.estimated_matrix(seen, shared[:count]) if count > 1 else 0 * truth
            closeness[-1].append(inversion.likeness(matrix, truth))
            if count <= most:
                leak = Leak(matrix, stolen - shared[:count].mean(axis=0), inversion.SHRINKAGE)
                found.add(ESTIMATED, count, seen.mean(axis=0) + leak.least_norm())
                found.add(REGRESSED, count, inversion.regressed(stolen, shared[:count], seen))
                found.add(EACH, count, inversion.regressed(own[most:], own[:count], seen))
    for count in counts:
        found.add(GUESS, count, np.array([targets[:count].mean(axis=0)] * len(victims)))
    lines = {ESTIMATED: 1, REGRESSED: 3, EACH: 0, GUESS: 2}
    likeness = np.mean(closeness, axis=0)
    result = found.result(
        f"Under one key for all, {counted(most, 'known pair')} give an estimate of R with a likeness of "
        f"{likeness[len(counts) - 1]:z.2f} to the true one. Turning a template back with it: "
        f"{found.says(ESTIMATED, most)}. With a key each, as at a station: {found.says(EACH, most)}. Guessing the "
        f"average of the known features: {found.says(GUESS, most)}.",
        "The thief has no key, but knows other people's features and the templates made from them. The paper's thief "
        "solves those for R, which is exact once there are N independent pairs, and then turns a victim's template "
        "back. Another learns the way back directly. Both need people to share a key: with a key each, the result is "
        "no better than the average of the known features.",
        PAIRS,
        lines,
        [[found.truth(), *(found.picture(line, line, most) for line in lines)]],
    )
    fine = np.geomspace(pairs[0], max(pairs[-1], 1.5 * n / targets.shape[1]), 200)
    theory = np.sqrt(np.minimum(1, (fine - 1) * targets.shape[1] / n))
    curves = [
        Series("Least squares, in theory", fine, theory, Style.REFERENCE),
        over_keys(ESTIMATED, pairs, closeness, 1),
    ]
    mark = (most, "Made-up vectors from here") if pairs[-1] > most else None
    chart = Chart("How like R the estimate is", PAIRS, Axis("Likeness", limits=(0, 1.05)), curves, mark)
    rows = [("R itself", count, round(float(value), 4), None) for count, value in zip(pairs, likeness, strict=True)]
    return replace(result, figures=[result.figures[0], chart, *result.figures[1:]], rows=[*result.rows, *rows])


def _under_own_keys(
    scheme: Projecting | VectorScheme, common: Keyed | VectorMatcher, files: Sequence[tuple[int, Array]], *labels: int
) -> Array:
    templates: dict[int, Array] = {}
    for person in {person for person, _ in files}:
        key, places = seeded_key(*labels, person), [place for place, file in enumerate(files) if file[0] == person]
        if costly(scheme) and not isinstance(scheme, VectorScheme) and not isinstance(common, VectorMatcher):
            # A costly projection is shared even here, which can only help the thief.
            matcher: Keyed | VectorMatcher = replace(common, layers=Layers(key, shape_of(scheme)))
        else:
            matcher = scheme.under(key)
        templates.update(zip(places, templates_of(matcher, [files[place][1] for place in places]), strict=True))
    return np.array([templates[place] for place in range(len(files))])


def sizes_around(m: int, n: int) -> tuple[list[int], Axis]:
    """The values of M at which to repeat an attack, and their axis."""
    long = n > MOST_MADE_UP
    sizes = sorted({m, *(PIXEL_SIZES if long else (max(1, n * i // 8) for i in (1, 2, 4, 6, 8)))})
    return sizes, Axis("M, dimensions after projection", Scale.LOG if long else Scale.LINEAR)


def known_matrix(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    pairing = attacked(dataset, setup.scheme, setup.m, setup.seed)
    victims, known = victims_and_examples(pairing.dataset, setup.seed)
    found = Reconstructions(pairing, victims, setup)
    chosen, n = pairing.m, width_of(found.scheme)
    sizes, axis = sizes_around(chosen, n)
    examples = np.array([found.inverter.target(features) for _, features in known])
    shown = []
    for key, m in tracked([(key, m) for key in range(setup.keys) for m in sizes], progress):
        scheme = replace(found.scheme, m=m)
        right, wrong = seeded_key(setup.seed, key), seeded_key(setup.seed, key, "guess")
        matcher = scheme.under(right)
        templates = templates_of(matcher, found.enrolments)
        if m == chosen:
            tries = _partial_keys(scheme, matcher, right, wrong)
            shown = [*tries][:1]
            for line, tried in tries.items():
                found.add(line, m, found.inverter.leak(tried, templates).least_norm())
        leak = found.inverter.leak(matcher, templates)
        found.add(KEY, m, leak.least_norm())
        found.add(GUIDED, m, leak.guided(examples))
        found.add(AVERAGE, m, np.array([examples.mean(axis=0)] * len(victims)))
    return found.result(
        f"At M = {chosen}, from the template alone: {found.says(ALONE, chosen)}. With its key: "
        f"{found.says(KEY, chosen)}. With {counted(len(known), 'file')} of other people as examples too: "
        f"{found.says(GUIDED, chosen)}. Their average, with no leak: {found.says(AVERAGE, chosen)}.",
        "A template and its key give M equations in N unknowns. The paper's thief takes the shortest solution, whose "
        "likeness is about the square root of M/N. Another takes the solution most like other people's features, "
        "which gains most where M is far below N. Without the key, or its PIN, only noise comes back.",
        axis,
        {KEY: 0, GUIDED: 1, ALONE: 2, AVERAGE: None},
        [[found.truth(), *(found.picture(line, line, chosen) for line in (*shown, KEY, GUIDED, AVERAGE))]],
        (chosen, f"M = {chosen}"),
    )


def _partial_keys(
    scheme: Projecting | VectorScheme, matcher: Keyed | VectorMatcher, right: PresentedKey, wrong: PresentedKey
) -> dict[str, Keyed | VectorMatcher]:
    """What the thief tries with less than the whole key."""
    guess = scheme.under(wrong)
    if isinstance(scheme, VectorScheme) or isinstance(matcher, VectorMatcher) or isinstance(guess, VectorMatcher):
        return {ALONE: guess}
    # A PIN goes into the projection and the translation, and a reissue changes the wrap.
    other_translation = Layers(replace(right, secret=wrong.secret), shape_of(scheme))
    return {
        ALONE: guess,
        "R, but d is secret": replace(matcher, layers=other_translation),
        "Key, but no PIN": replace(guess, layers=other_translation),
        "Key from before a reissue": replace(matcher, layers=Layers(replace(right, wrap=wrong.wrap), shape_of(scheme))),
    }


def leak_fresh_keys(found: Reconstructions, line: str, counts: Sequence[int], seed: int, key: int) -> None:
    rebuilt = inversion.cross_match(found.scheme, found.enrolments, lambda leak: seeded_key(seed, key, leak), counts)
    for count, each in zip(counts, rebuilt, strict=True):
        found.add(line, count, each)


def shrinking_note(found: Reconstructions) -> str:
    note = f" Past {inversion.FULL_SIZE_EQUATIONS:,} equations, pictures and M are shrunk in proportion."
    return note if width_of(found.scheme) == pixels.LENGTH else ""


def cross_matching(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    pairing = attacked(dataset, setup.scheme, setup.m, setup.seed)
    found = Reconstructions(pairing, pairing.dataset.complete(), setup)
    scheme, needed = found.scheme, formulas.leaks_to_recover(width_of(found.scheme), pairing.m)
    top = min(needed, MOST_LEAKS)
    counts = np.unique([*np.linspace(1, top, 7).round().astype(int), top + 2]).tolist()
    most = counts[-1]
    lines = {FRESH: 1} if isinstance(scheme, VectorScheme) else {FRESH: 1, REISSUED: 0}
    for key in tracked(range(setup.keys), progress):
        leak_fresh_keys(found, FRESH, counts, setup.seed, key)
        if not isinstance(scheme, VectorScheme):
            leaks = _reissues(found, scheme, [seeded_key(setup.seed, key, leak) for leak in range(most)])
            readings = np.array([np.mean([leak.readings for leak in leaks[:count]], axis=0) for count in counts])
            for count, rebuilt in zip(counts, replace(leaks[0], readings=readings).least_norm(), strict=True):
                found.add(REISSUED, count, rebuilt)
    found.method += shrinking_note(found)
    shown = sorted({1, counts[len(counts) // 4], counts[len(counts) // 2], most})
    beside = f", but {most} reissues still give {found.says(REISSUED, most)}" if REISSUED in lines else ""
    return found.result(
        f"One leak gives {found.says(FRESH, 1)}. {most} fresh projections give {found.says(FRESH, most)}{beside}.",
        "Each leak is a template together with its key. The paper renews a template with a fresh projection, so "
        f"each leak adds M equations and about N/M of them, here {needed}, give the features exactly. Reguise's "
        "reissue keeps the projection and changes only its wrap, so further leaks add nothing. Re-enrolling is a fresh "
        "projection. This thief takes the shortest solution; Known matrix shows how much more examples give.",
        Axis("Leaks, each a template and its key"),
        lines,
        [
            [found.truth(), *(found.picture(counted(count, word), line, count) for count in shown)]
            for line, word in zip(lines, ("fresh key", "reissue"), strict=False)
        ],
    )


def _reissues(found: Reconstructions, scheme: Projecting, keys: Sequence[PresentedKey]) -> list[Leak]:
    """The first key's templates, under the wrap of each key in turn. They all give the same equations."""
    matcher, first = scheme.under(keys[0]), Layers(keys[0], shape_of(scheme))
    unwrapped = first.wrap.take_off(templates_of(matcher, found.enrolments))
    layers = (Layers(replace(keys[0], wrap=key.wrap), shape_of(scheme)) for key in keys)
    return [found.inverter.leak(replace(matcher, layers=each), each.wrap.put_on(unwrapped)) for each in layers]
