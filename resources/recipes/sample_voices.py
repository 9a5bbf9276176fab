"""Make the synthetic sample voices with Piper. Needs the packages `piper-tts`, `huggingface_hub` and `av`.

python -m recipes.sample_voices
"""

import importlib
from pathlib import Path

import av
import numpy as np

from reguise.arrays import Sound
from reguise_resources import SAMPLE_VOICES

REPOSITORY = "rhasspy/piper-voices"
VOICES = {
    "cori": "en/en_GB/cori/high/en_GB-cori-high",
    "john": "en/en_US/john/medium/en_US-john-medium",
    "linda": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
}
NUMBERS = ("twenty-six", "eighty-one", "fifty-seven", "forty-nine")
ORDERS = ("01230", "12301", "23012", "30123", "02132", "10323", "21031", "32101")
SENTENCES = tuple(", ".join(NUMBERS[int(place)] for place in order) + "." for order in ORDERS)
"""Combination-lock phrases, as in the voice paper's corpus. Its features need the same words to be sure of a voice."""


def write_opus(path: Path, sound: Sound, rate: int) -> None:
    frame = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
    frame.sample_rate = rate
    with av.open(path, "w", format="ogg", options={"fflags": "+bitexact"}) as file:
        track = file.add_stream("libopus", rate=16_000, layout="mono")
        track.bit_rate = 32_000
        file.mux(track.encode(frame) + track.encode(None))


def main() -> None:
    from piper import PiperVoice, SynthesisConfig

    download = importlib.import_module("huggingface_hub").hf_hub_download
    # Piper's own noise cannot be seeded; without it every run gives the same sound.
    steady = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0, volume=0.5)
    for person, name in VOICES.items():
        voice = PiperVoice.load(download(REPOSITORY, f"{name}.onnx"), download(REPOSITORY, f"{name}.onnx.json"))
        (SAMPLE_VOICES / person).mkdir(parents=True, exist_ok=True)
        for number, sentence in enumerate(SENTENCES, start=1):
            sound = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence, steady)])
            write_opus(SAMPLE_VOICES / person / f"{number:02}.opus", sound, voice.config.sample_rate)


if __name__ == "__main__":
    main()
