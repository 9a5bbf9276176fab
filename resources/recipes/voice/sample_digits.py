"""Make the digits with which the sample voices answer prompts in tests. It needs what `sample_voices` needs.

python -m recipes.voice.sample_digits --out ../tests/support/digits
"""

import importlib
from pathlib import Path

import click
import numpy as np

from recipes.sample_voices import REPOSITORY, VOICES, write_opus
from recipes.voice.digit_data import NAMES


@click.command(help=__doc__)
@click.option("--out", type=click.Path(path_type=Path), required=True)
def main(out: Path) -> None:
    """A file for each voice, in which digit N fills the start of second N."""
    from piper import PiperVoice, SynthesisConfig

    download = importlib.import_module("huggingface_hub").hf_hub_download
    steady = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0, volume=0.5)
    out.mkdir(parents=True, exist_ok=True)
    for person, name in VOICES.items():
        voice = PiperVoice.load(download(REPOSITORY, f"{name}.onnx"), download(REPOSITORY, f"{name}.onnx.json"))
        rate = voice.config.sample_rate
        words = [next(iter(voice.synthesize(f"{word},", steady))).audio_float_array[:rate] for word in NAMES]
        sound = np.concatenate([np.pad(word, (0, rate - len(word))) for word in words])
        write_opus(out / f"{person}.opus", sound, rate)


if __name__ == "__main__":
    main()
