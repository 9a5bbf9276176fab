"""`voice-builtin`: PRP with no download."""

from reguise.engines.catalogue import Listing
from reguise.engines.voice import VoiceEngine
from reguise.engines.voice_lpcc import LpccEngine


def build(listing: Listing) -> VoiceEngine:
    return LpccEngine(listing)
