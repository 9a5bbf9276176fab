"""Print a voice engine's errors on the report people in each hard condition, as a Markdown table. From `resources`:

python -m recipes.voice_report --data DIR --engine ENGINE [CONDITION...]
"""

from pathlib import Path

import click
import numpy as np

from recipes.people import Part, data_option, people
from recipes.voice_conditions import SETS, alterations
from reguise.engines.catalogue import ENGINES, load_engine
from reguise.lab.cohort import extract
from reguise.lab.evaluation import USUAL_ENROLMENT
from reguise.lab.metrics import equal_error_rate
from reguise.lab.trials import Scenario, run_trials

HEADER = "| Condition | EER, % | FNMR, % | FNMR with a PIN, % | False matches | With a PIN, % |"


@click.command(help=__doc__)
@data_option
@click.option("--engine", "name", type=click.Choice([name for name in ENGINES if "voice" in name]), required=True)
@click.argument("wanted", nargs=-1)
def main(data: Path, name: str, wanted: tuple[str, ...]) -> None:
    engine, changes = load_engine(name), alterations(data)
    enroll, strict, lenient = USUAL_ENROLMENT[engine.modality], engine.threshold(False), engine.threshold(True)
    if unknown := set(wanted) - set(changes):
        raise click.UsageError(f"There is no condition {unknown.pop()!r}. They are: {', '.join(changes)}.")
    click.echo(f"Each cell: {' / '.join(SETS)}\n\n{HEADER}\n{'|---' * 6}|")
    for condition in wanted or changes:
        cells = []
        for set_name in SETS:
            subjects = extract(engine, people(data, set_name, Part.REPORT), enroll, alter=changes[condition])
            trials = run_trials(engine.scheme, subjects, [Scenario.STOLEN_KEY], one_key=True)
            genuine, impostor = trials.genuine(), trials.impostor()
            cells.append(
                (
                    f"{100 * equal_error_rate(genuine, impostor):.1f}",
                    *(f"{100 * np.mean(~(genuine >= threshold)):.0f}" for threshold in (strict, lenient)),
                    f"{np.sum(impostor >= strict)}",
                    f"{100 * np.mean(impostor >= lenient):.1f}",
                )
            )
        click.echo(f"| {condition} | {' | '.join(map(' / '.join, zip(*cells, strict=True)))} |")


if __name__ == "__main__":
    main()
