"""Trained parameters, thresholds, sample media and icons. `resources/recipes` rebuilds them."""

from pathlib import Path

ROOT = Path(__file__).parent
PARAMETERS = ROOT / "parameters"
THRESHOLDS = ROOT / "thresholds"
SAMPLE_FACES = ROOT / "samples" / "faces"
SAMPLE_VOICES = ROOT / "samples" / "voices"
LAB_FACES = ROOT / "samples" / "lab" / "faces"
"""The rest of ORL: the lab reads these together with `SAMPLE_FACES`."""
LAB_VOICES = ROOT / "samples" / "lab" / "voices"
FINGERPRINTS = PARAMETERS / "model-fingerprints.json"
