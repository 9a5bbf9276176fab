"""Make the synthetic sample voices. Needs the packages `piper-tts`, `huggingface_hub` and `praat-parselmouth`.

python -m recipes.sample_voices [--only demo|lab]
"""

import importlib
from collections.abc import Callable
from pathlib import Path

import av
import click
import numpy as np

from reguise.arrays import Sound
from reguise_resources import LAB_VOICES, SAMPLE_VOICES

REPOSITORY = "rhasspy/piper-voices"
VOICES = {
    "cori": "en/en_GB/cori/high/en_GB-cori-high",
    "john": "en/en_US/john/medium/en_US-john-medium",
    "linda": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
}
RATE = 22_050
NUMBERS = ("twenty-six", "eighty-one", "fifty-seven", "forty-nine")
ORDERS = ("01230", "12301", "23012", "30123", "02132", "10323", "21031", "32101")
SENTENCES = tuple(", ".join(NUMBERS[int(place)] for place in order) + "." for order in ORDERS)
"""Combination-lock phrases, as in the voice paper's corpus. Its features need the same words to be sure of a voice."""

TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
UNITS = ("one", "two", "three", "four", "five", "six", "seven", "nine")
LAB_SENTENCES, LAB_CLIPS = 24, 10
SPEAKERS = ((0.80, 0.70), (0.86, 1.05), (0.92, 0.78), (0.99, 1.25), (1.06, 0.88), (1.14, 1.45), (1.22, 1.10))
"""The speakers made from each voice: the factor on its formants, and that on its pitch."""
FORMANT_DRIFT, PITCH_DRIFT, PACE_DRIFT = 0.008, 0.04, 0.05
"""How much a speaker's clips differ, as standard deviations of the logarithms of those factors."""
NOISE_DECIBELS = (28, 40)


def write_opus(path: Path, sound: Sound, bit_rate: int) -> None:
    frame = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
    frame.sample_rate = RATE
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", format="ogg", options={"fflags": "+bitexact"}) as file:
        track = file.add_stream("libopus", rate=16_000, layout="mono")
        track.bit_rate = bit_rate
        file.mux(track.encode(frame) + track.encode(None))


def synthesiser(name: str) -> Callable[[str], Sound]:
    from piper import PiperVoice, SynthesisConfig

    download = importlib.import_module("huggingface_hub").hf_hub_download
    voice = PiperVoice.load(download(REPOSITORY, f"{name}.onnx"), download(REPOSITORY, f"{name}.onnx.json"))
    # Piper's own noise cannot be seeded; without it every run gives the same sound.
    steady = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0, volume=0.5)
    return lambda sentence: np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence, steady)])


def lock_phrase(random: np.random.Generator) -> str:
    pairs = zip(random.permutation(TENS)[:4], random.permutation(UNITS), strict=False)
    return ", ".join(f"{ten}-{unit}" for ten, unit in pairs) + "."


def as_another_speaker(sound: Sound, formants: float, pitch: float, random: np.random.Generator) -> Sound:
    """Move the formants and the pitch with Praat, each by a little more or less than last time, and add some noise."""
    praat = importlib.import_module("parselmouth")
    praat.praat.run(f"random_initializeWithSeedUnsafelyButPredictably ({random.integers(2**31)})")
    formants, pitch, pace = np.exp(random.normal(0, (FORMANT_DRIFT, PITCH_DRIFT, PACE_DRIFT))) * (formants, pitch, 1)
    original = praat.Sound(sound.astype(np.float64), RATE)
    changed = praat.praat.call(original, "Change speaker", 60, 500, formants, pitch, 1, pace).values[0]
    noise = random.normal(0, changed.std() * 10 ** (-random.uniform(*NOISE_DECIBELS) / 20), len(changed))
    return np.asarray(0.5 * (changed + noise) / np.abs(changed).max(), np.float32)


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(["demo", "lab"]))
def main(only: str | None) -> None:
    random = np.random.default_rng(0)
    for person, name in VOICES.items():
        say = synthesiser(name)
        if only != "lab":
            for number, sentence in enumerate(SENTENCES, start=1):
                write_opus(SAMPLE_VOICES / person / f"{number:02}.opus", say(sentence), 32_000)
        if only != "demo":
            phrases = [say(lock_phrase(random)) for _ in range(LAB_SENTENCES)]
            for speaker, factors in enumerate(SPEAKERS, start=1):
                for number, phrase in enumerate(random.permutation(LAB_SENTENCES)[:LAB_CLIPS], start=1):
                    clip = as_another_speaker(phrases[phrase], *factors, random)
                    write_opus(LAB_VOICES / f"{person}-{speaker}" / f"{number:02}.opus", clip, 20_000)


if __name__ == "__main__":
    main()
