"""Section IV-C of Wang and Plataniotis: projecting principal components is what makes a template easy to break."""

from dataclasses import replace

from reguise.lab.attacks.face_paper import MOST_LEAKS, leak_fresh_keys, shrinking_note
from reguise.lab.attacks.reconstructions import LIKENESS, MEASURES, SAR, Reconstructions, attacked
from reguise.lab.choices import PAPERS_FOUR, Setup
from reguise.lab.data.datasets import Dataset
from reguise.lab.experiments import formulas
from reguise.lab.output.results import Axis, Chart, PictureGrid, Result, Scale
from reguise.lab.output.wording import percent
from reguise.lab.progress import Progress, tracked
from reguise.lab.schemes.pairing import as_vectors, halves, pair
from reguise.lab.schemes.paper import BIOHASHING, MRP, PCARP, RP, colour_of
from reguise.lab.schemes.variants import VectorScheme, width_of
from reguise.plurals import counted

FEW_LEAKS = (1, 2, 3, 5, 10)


def leaks(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    reduced = pair(dataset, "pcarp", 0, setup.seed)
    _, tested = halves(as_vectors(dataset), setup.seed)
    tested = replace(tested, engine=None)  # So that every scheme is judged at a threshold for the same FMR.
    n, j = width_of(tested.scheme), 2 * reduced.m
    m = min(tested.scheme.m, n // 2)  # The paper's rule for privacy.
    pairings = [pair(tested, "rp", m, setup.seed)]
    pairings += [
        replace(reduced, scheme=VectorScheme(method, j, reduced.m), title=method.name)
        for method in (PCARP, MRP, BIOHASHING)
    ]
    pairings += [] if setup.scheme == PAPERS_FOUR else [attacked(tested, setup.scheme, m, setup.seed)]
    found = {each.title: Reconstructions(each, each.dataset.complete(), setup) for each in pairings}
    needed = {name: formulas.leaks_to_recover(width_of(each.scheme), each.scheme.m) for name, each in found.items()}
    for key, name in tracked([(key, name) for key in range(setup.keys) for name in found], progress):
        most = min(needed[name], MOST_LEAKS)
        counts = sorted({*FEW_LEAKS, *(max(1, most * quarters // 4) for quarters in (1, 2, 3, 4))})
        leak_fresh_keys(found[name], name, counts, setup.seed, key)
    enough = min(needed[RP.name], MOST_LEAKS)
    shown = dict.fromkeys([(RP.name, 2), (RP.name, enough), *((name, 2) for name in [*found][1:])])
    pictures = [found[name].picture(f"{name}, {counted(count, 'leak')}", name, count) for name, count in shown]
    x = Axis("Leaks, each a template and its key", Scale.LOG)
    alike, accepted = (
        [each.series(name, colour_of(name), accepted=rate) for name, each in found.items()] for rate in (False, True)
    )
    after_two = ", ".join(f"{each.mean(name, 2)[0]:z.2f} for {name}" for name, each in found.items())
    return Result(
        f"Two leaks give a likeness of {after_two}. "
        f"RP needs ceil({n:,} / {m}) = {needed[RP.name]} to give everything, and {enough} give "
        f"{found[RP.name].mean(RP.name, enough)[0]:.2f}.",
        f"PCARP and MRP project J = {j} principal components to M = {reduced.m}, so two templates with their keys are "
        "J equations in J unknowns, and the public eigenfaces turn the answer back into a face. Their lines coincide. "
        "BioHashing keeps only signs, which slows the thief and does not stop them. RP projects all N features, so "
        "it takes N/M leaks: the paper's main conclusion. Known matrix shows the catch: a thief with pictures of other "
        f"people gets much from one leak of RP.{MEASURES} After PCA, the features are the components.",
        f"{tested.description} Thresholds are for an FMR of {percent(setup.fmr)}.{shrinking_note(found[RP.name])}",
        [
            PictureGrid("What comes back for one victim", [[found[RP.name].truth(), *pictures]]),
            Chart("How like the enrolment it is", x, LIKENESS, alike),
            Chart("How often it is accepted", x, SAR, accepted),
        ],
        ("Scheme", "Leaks", "Likeness", "SAR"),
        [row for each in found.values() for row in each.rows()],
    )
