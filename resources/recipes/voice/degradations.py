"""Find the direction in which each known degradation, and a child's voice, moves a voiceprint. From `resources`:

python -m recipes.voice.degradations --data DIR --engine ENGINE [--version N]
"""

from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from recipes.people import Part, data_option, people
from recipes.voice import rooms
from recipes.voice.conditions import known
from recipes.voice.trials import engine_options, voice_engine
from reguise.arrays import Array, Sound, unit
from reguise.capture.recordings import Recording
from reguise.models import parameters
from reguise.voice.engines.base import VoiceEngine
from reguise.voice.engines.degradations import CHILD, file_of
from reguise.voice.spectrum import RATE
from reguise.voice.speech import find_speech
from reguise_resources import PARAMETERS

READERS, READERS_EACH, SECONDS = 64, 16, 3


def directions(engine: VoiceEngine, data: Path) -> dict[str, Array]:
    """Each is the mean change in the same readers' voiceprints, so that their own voices cancel out."""

    def voiceprint(sound: Sound) -> Array | None:
        speech = find_speech(Recording(sound, RATE))
        return engine.voiceprint(engine.describe(speech)) if speech.seconds > 1 else None

    readers = people(data, "voice/background", Part.TRAIN)[:READERS]
    sounds = [rooms.read_sound(reader.files[0])[: SECONDS * RATE] for reader in readers]
    clean, found, random = [voiceprint(sound) for sound in sounds], defaultdict(list), np.random.default_rng(0)
    for code, change in known(data):
        pairs = [(clean[n], voiceprint(change(sounds[n]))) for n in random.permutation(READERS)[:READERS_EACH]]
        moves = [
            after - (after @ before) * before for before, after in pairs if before is not None and after is not None
        ]
        if len(moves) >= READERS_EACH / 3:
            found[code].append(unit(np.mean(moves, axis=0)))

    def mean_of(set_name: str, files_each: int) -> Array:
        files = (file for person in people(data, set_name, Part.CALIBRATE) for file in person.files[:files_each])
        return unit(np.mean([each for file in files if (each := voiceprint(rooms.read_sound(file))) is not None], 0))

    # These adults share the children's accent and telephones, which thus cancel out.
    children, adults = mean_of("voice/accented-digits", 3), mean_of("voice/phrases", 2)
    child = unit(children - (children @ adults) * adults)
    return {code: np.array(rows) for code, rows in found.items()} | {CHILD: child}


def write(engine: VoiceEngine, data: Path) -> None:
    halves = {code: rows.astype(np.float16) for code, rows in directions(engine, data).items()}
    np.savez_compressed(PARAMETERS / file_of(engine.listing), allow_pickle=False, **halves)
    parameters.record(file_of(engine.listing))


@click.command(help=__doc__)
@data_option
@engine_options
def main(data: Path, name: str, version: int | None) -> None:
    write(voice_engine(name, version), data)


if __name__ == "__main__":
    main()
