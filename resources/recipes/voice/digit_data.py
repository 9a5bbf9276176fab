"""Speech in which the place of every word is known, to train the digit recogniser and to measure it."""

import io
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder
from scipy.io import wavfile

from recipes.archives import matching_files
from recipes.people import Part, people
from recipes.voice import rooms
from recipes.voice.decoys import decoy
from reguise.arrays import Sound
from reguise.capture.recordings import Recording
from reguise.voice import spectrum
from reguise.voice.live.digits import OTHER_WORD
from reguise.voice.spectrum import Bands

NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
LABELS = {"oh": 0} | {name: digit for digit, name in enumerate(NAMES)}
SETS = {"voice/an4": 1.0, "voice/accented-digits": 0.85}
"""With the speed at which to align each. PocketSphinx knows adults, and a slowed child sounds more like one."""
PRONUNCIATIONS = (
    ("z'i@roU", "z'i:ro:", "dZ'i:roU", "z'EroU", "s'i:ro", "z'i:loU", "'oU"),
    ("w'Vn", "w'0n", "w'an", "v'an", "w'aN"),
    ("t'u:", "t'u", "tS'u:"),
    ("Tr'i:", "tr'i:", "sr'i:", "fr'i:", "sl'i:", "t*'i"),
    ("f'o@", "f'O:r", "f'O:", "f'o*"),
    ("f'aIv", "f'aIf", "f'aI", "f'aIv@", "f'a:v"),
    ("s'Iks", "s'i:ks", "s'Ik@s", "s'Eks"),
    ("s'Ev@n", "s'Ew@n", "s'EbEn", "s'avIn"),
    ("'eIt", "'e:t", "'eIt@", "'eI?"),
    ("n'aIn", "n'aI", "n'aIn@", "n'aIN"),
)
"""In eSpeak's notation: the standard one, and then those of common accents."""
ACCENTS = ("en-us", "en-gb", "en-gb-scotland", "en-gb-x-gbclan", "en-gb-x-gbcwmd", "en-029", "en-us-nyc")
VARIANTS = (*(f"m{n}" for n in range(1, 8)), *(f"f{n}" for n in range(1, 6)), "klatt", "klatt2", "klatt3", "klatt4")
SYNTHETIC_WORDS = 600
REPOSITORIES = {
    "anshulgupta0803/isolated-speech-commands": r"/([a-z]+)/(\w{8})_nohash.*wav$",
    "thegtagamer/PICO-tinyML-benchmark": r"/([a-z]+)[/_](\w{8})_nohash.*wav$",
    "Jakobovski/free-spoken-digit-dataset": r"recordings/(\d)_([a-z]+)_\d+\.wav$",
}
"""On GitHub. Each pattern's groups are the word and the speaker."""
_TAKES_OF_A_DIGIT, _TAKES_OF_OTHERS, _TAKES_BY_ONE = 200, 30, 8


@dataclass(frozen=True)
class Span:
    label: int
    first: int
    last: int
    """In frames, and one past the word's end."""
    text: str = ""


@dataclass(frozen=True)
class Utterance:
    person: str
    sound: Sound
    words: list[Span]


Cue = tuple[Bands, list[Span]]
"""A recording, and its words from one of them on."""
Source = list[list[list[Cue]]]
"""By label and then by person, so that no digit and no speaker is favoured."""


def aligned(data: Path, set_name: str, part: Part) -> Iterator[Utterance]:
    """The files that hold a digit, aligned to their publishers' transcripts by PocketSphinx."""
    transcripts = dict(line.split("\t") for line in (data / "voice/words.tsv").read_text().splitlines())
    decoder = Decoder(lm=None, loglevel="FATAL", bestpath=False, beam=1e-80, wbeam=1e-60, pbeam=1e-80)
    speed = SETS[set_name]
    for person in people(data, set_name, part):
        for file in person.files:
            said = transcripts[file.relative_to(data / "voice").as_posix()].split()
            if not LABELS.keys() & said or not all(map(decoder.lookup_word, said)):
                continue
            sound = rooms.read_sound(file)
            slowed = rooms.at_speed(sound, speed)
            decoder.set_align_text(" ".join(said))
            decoder.start_utt()
            decoder.process_raw((slowed / np.abs(slowed).max() * 16_000).astype("<i2").tobytes(), full_utt=True)
            decoder.end_utt()
            found = [segment for segment in decoder.seg() or () if segment.word[0].isalpha()]
            if len(found) == len(said):
                words = [
                    Span(_label(word), round(at.start_frame * speed), round((at.end_frame + 1) * speed), word)
                    for word, at in zip(said, found, strict=True)
                ]
                yield Utterance(person.name, sound, words)


def _label(word: str) -> int:
    """The letter O sounds just like "oh"."""
    return 0 if word == "o" else LABELS.get(word, OTHER_WORD)


def single_words(repositories: Path) -> Iterator[Utterance]:
    """Files of Speech Commands and Free Spoken Digits, which are named for their word and speaker."""
    for name, pattern in REPOSITORIES.items():
        taken = Counter[object]()
        for file, content in matching_files(repositories / name, pattern):
            word, person = file.split("-")
            label = int(word) if word.isdigit() else _label(word)
            taken.update([word, (word, person)])
            most = _TAKES_OF_OTHERS if label == OTHER_WORD else _TAKES_OF_A_DIGIT
            # "Tree" is how many people say "three".
            if taken[word] <= most and taken[word, person] <= _TAKES_BY_ONE and word != "tree":
                rate, samples = wavfile.read(io.BytesIO(content))
                yield from _alone(person, Recording(samples / 2**15, rate).at(spectrum.RATE), label)


def synthesised(count: int) -> Iterator[Utterance]:
    """Digits by eSpeak NG, which brings in accents that the recordings lack."""
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            ways, file = PRONUNCIATIONS[number % 10], Path(folder, "word.wav")
            text = f"[[{ways[0] if random.random() < 0.3 else random.choice(ways)}]]{random.choice(list('.,?'))}"
            voice = f"{random.choice(ACCENTS)}+{random.choice(VARIANTS)}"
            manner = "-p", str(random.integers(20, 90)), "-s", str(random.integers(130, 220))
            subprocess.run(["espeak-ng", "-v", voice, *manner, "-w", file, text], check=True)
            yield from _alone(voice, np.pad(rooms.read_sound(file), 1600), number % 10)


def _alone(person: str, sound: Sound, label: int) -> Iterator[Utterance]:
    """Nothing if the word does not stand clear of the noise."""
    levels = 10 * np.log10(spectrum.band_powers(sound).sum(axis=1) + 1e-12)
    if len(levels) < 12:
        return
    trimmed = len(levels) < 80  # Free Spoken Digits have no silence around them.
    loud = np.flatnonzero(levels > max(levels.max() - 32, -np.inf if trimmed else np.percentile(levels, 10) + 8))
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > 15) + 1)
    for run in runs:
        if levels.argmax() in run and 12 <= run[-1] - run[0] <= 90:
            yield Utterance(person, sound, [Span(label, int(run[0]), int(run[-1]) + 1)])


def arranged(utterances: Iterable[Utterance]) -> Source:
    cues: dict[int, dict[str, list[Cue]]] = {}
    for utterance in utterances:
        powers = spectrum.band_powers(utterance.sound)
        for place, word in enumerate(utterance.words):
            cues.setdefault(word.label, {}).setdefault(utterance.person, []).append((powers, utterance.words[place:]))
    return [list(by_person.values()) for by_person in cues.values()]


def gather(data: Path, repositories: Path) -> tuple[dict[str, Source], list[Bands]]:
    """The words by source, and the noises. Of AN4 and the accented digits, only the calibration people are taken."""
    sources = {name: arranged(aligned(data, name, Part.CALIBRATE)) for name in SETS}
    sources["single words"] = arranged(single_words(repositories))
    sources["synthesised"] = arranged(synthesised(SYNTHETIC_WORDS))
    random = np.random.default_rng(0)
    talk = [rooms.read_sound(person.files[0]) for person in people(data, "voice/background", Part.TRAIN)[:20]]
    decoys = np.concatenate([sound / sound.std() for sound in (decoy(3 * spectrum.RATE, random) for _ in range(30))])
    return sources, [spectrum.band_powers(noise) for noise in (*rooms.training_noises(data, talk, random), decoys)]
