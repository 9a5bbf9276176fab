"""The face paper's section IV-C, which finds RP more private than PCARP, and the thief who undoes that."""

import numpy as np

from reguise.lab.attacks import inversion
from reguise.lab.attacks.face_paper import AVERAGE, MOST_LEAKS, leak_fresh_keys, shrinking_note
from reguise.lab.attacks.reconstructions import LIKENESS, MEASURES, SAR, Reconstructions, attacked
from reguise.lab.choices import PAPERS_FOUR, SchemeChoice, Setup
from reguise.lab.data.datasets import Dataset
from reguise.lab.data.seeds import seeded_key
from reguise.lab.experiments import formulas
from reguise.lab.output.results import Axis, Chart, PictureGrid, Result, Scale, level
from reguise.lab.output.wording import percent
from reguise.lab.progress import Progress, tracked
from reguise.lab.schemes.pairing import as_vectors, halves, training_rows, trains, usual_trained_m
from reguise.lab.schemes.paper import COLOURS, PCARP, RP, colour_of
from reguise.lab.schemes.variants import width_of
from reguise.plurals import counted

FEW_LEAKS = (1, 2, 3, 5, 10)
GUIDED_LEAKS = FEW_LEAKS[:2]


def leaks(setup: Setup, dataset: Dataset, progress: Progress) -> Result:
    dataset = as_vectors(dataset)
    training, tested = halves(dataset, setup.seed)
    examples, m = training_rows(training)[0], setup.m or usual_trained_m(dataset, setup.seed)
    n = examples.shape[1]
    rp_m = setup.m or min(tested.scheme.m, n // 2)  # The paper's rule for privacy.
    choices: list[SchemeChoice] = ["rp", "pcarp", "biohashing"]
    choices += [] if setup.scheme == PAPERS_FOUR else [setup.scheme]
    lines: dict[str, Reconstructions] = {}
    for choice in tracked(choices, progress):
        trained = trains(choice, dataset)
        pairing = attacked(dataset if trained else tested, choice, rp_m if choice == "rp" else m, setup.seed)
        found = lines[pairing.title] = Reconstructions(pairing, pairing.dataset.complete(), setup)
        counts = sorted({*FEW_LEAKS, *(max(1, _enough(found) * quarters // 4) for quarters in (1, 2, 3, 4))})
        for key in range(setup.keys):
            leak_fresh_keys(found, pairing.title, counts, setup.seed, key)
            # A trained scheme's thief has the examples already, in its public transform.
            if not trained:
                lines[f"{pairing.title}, with examples"] = found
                matchers = (found.scheme.under(seeded_key(setup.seed, key, at)) for at in range(GUIDED_LEAKS[-1]))
                each = [found.inverter.leak(one, inversion.templates_of(one, found.enrolments)) for one in matchers]
                shrunk = width_of(found.scheme) < n
                known = np.array([inversion.shrink(row[None]) for row in examples]) if shrunk else examples
                for count in GUIDED_LEAKS:
                    found.add(f"{pairing.title}, with examples", count, inversion.together(each[:count]).guided(known))
    rp, guided = lines[RP.name], f"{RP.name}, with examples"
    rp.add(AVERAGE, 0, np.array([examples.mean(axis=0, keepdims=True)] * len(rp.enrolments)))
    own = [*lines][4:]
    shown = dict.fromkeys([(RP.name, 2), (RP.name, _enough(rp)), (guided, 1), *((name, 2) for name in [*lines][2:])])
    pictures = [lines[name].picture(f"{name},\n{counted(count, 'leak')}:", name, count, " ") for name, count in shown]
    x, steps = Axis("Leaks, each a template and its key", Scale.LOG), [1, max(FEW_LEAKS[-1], _enough(rp))]
    colours = {name: colour_of(name) for name in lines} | {guided: 2}
    colours |= {name: len(COLOURS) + place for place, name in enumerate(own)}
    alike, accepted = (
        [
            *(each.series(name, colours[name], accepted=rate) for name, each in lines.items()),
            level(AVERAGE, steps, mean),
        ]
        for rate, mean in zip((False, True), rp.mean(AVERAGE, 0), strict=True)
    )
    return Result(
        f"Two leaks of PCARP give {lines[PCARP.name].says(PCARP.name, 2)}. The paper's thief needs "
        f"{formulas.leaks_to_recover(n, rp_m)} leaks of RP, but with examples one gives {rp.says(guided, 1)}. The "
        f"average of the examples gives {rp.says(AVERAGE, 0)}."
        + "".join(f" Two leaks of {name} give {lines[name].says(name, 2)}.{lines[name].caveat}" for name in own),
        "PCARP projects 2M principal components, so two leaks solve for them all. RP projects all N features, which "
        "takes N/M leaks, and the paper concludes that RP is the more private. But a thief can learn the same "
        "components from other people's pictures, and then one leak of RP does nearly as well. MRP falls as PCARP "
        f"does. BioHashing keeps only signs, which slows the thief.{MEASURES}",
        f"{tested.description} M = {rp_m} for RP and {m} for the others, at an FMR of {percent(setup.fmr)}."
        f"{shrinking_note(rp)}",
        [
            PictureGrid("What comes back for one victim, and its likeness", [[rp.truth(), *pictures]]),
            Chart("How like the enrolment it is", x, LIKENESS, alike),
            Chart("How often it is accepted", x, SAR, accepted),
        ],
        ("Scheme", "Leaks", "Likeness", "SAR"),
        [row for each in dict.fromkeys(lines.values()) for row in each.rows()],
    )


def _enough(found: Reconstructions) -> int:
    return min(formulas.leaks_to_recover(width_of(found.scheme), found.scheme.m), MOST_LEAKS)
