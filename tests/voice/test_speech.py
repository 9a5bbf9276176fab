import hashlib

import kaldi_native_fbank as kaldi
import numpy as np
import pytest
from scipy import linalg, signal

from reguise.capture.recordings import Recording, read_recording
from reguise.models import parameters
from reguise.voice import lpcc, spectrum, talkers
from reguise.voice.speech import find_speech
from support.voices import RATE, joined, not_speech, said


@pytest.mark.parametrize("rate", [8_000, RATE])
def test_no_speech_is_found_in_tones_buzzes_or_noise(rate):
    heard = {name: find_speech(Recording(sound.at(rate), rate)).seconds for name, sound in not_speech().items()}
    assert len(heard) > 60
    assert {name: seconds for name, seconds in heard.items() if seconds} == {}


def test_no_speech_is_found_in_recorded_noise(data):
    heard = {file.name: find_speech(read_recording(file)).seconds for file in (data / "voice/noise").iterdir()}
    assert len(heard) == 5
    assert max(heard.values()) < 0.5


@pytest.mark.parametrize("name", ["white noise, steady", "110 Hz buzz, steady", "440 Hz tone, in beeps"])
def test_speech_is_found_where_it_is_amid_other_sound(name):
    voice, pause = said("john", 1), Recording(np.zeros(3 * RATE), RATE)
    sound, other = joined(pause, voice, pause).samples, not_speech(12)[name].samples
    speech = find_speech(Recording(sound + other[: len(sound)] * (voice.samples.std() / other.std() / 4), RATE))
    assert speech.seconds > 0.6 * voice.seconds
    assert 2.8 < speech.spoken.min() / 100 < speech.spoken.max() / 100 < 3.2 + voice.seconds


def test_pieces_hold_all_the_speech_once():
    speech = find_speech(joined(*(said("cori", number) for number in range(1, 6))))
    assert all(3 <= piece.seconds <= 5 for piece in speech.pieces())
    np.testing.assert_array_equal(np.concatenate([piece.spoken for piece in speech.pieces()]), speech.spoken)


def test_the_network_that_chooses_the_near_talker_is_the_released_one():
    """Every released engine's scores depend on it."""
    digest = hashlib.sha256(parameters.read(talkers.NETWORK.file)).hexdigest()
    assert (digest, talkers.NETWORK.floor) == ("dfac2c159443d630de38ad7da68d347ebce64810a7d930405d2664a5fa809ac4", 1e-4)


def test_the_filter_bank_is_kaldis():
    sound, options = said("linda", 1).samples, kaldi.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, spectrum.BANDS
    reference = kaldi.OnlineFbank(options)
    reference.accept_waveform(RATE, sound.tolist())
    expected = [reference.get_frame(frame) for frame in range(reference.num_frames_ready)]
    np.testing.assert_allclose(spectrum.log_bands(spectrum.band_powers(sound)), expected, atol=0.02)


def test_predictors_solve_the_normal_equations_and_cepstra_are_those_of_their_filter():
    sound = signal.lfilter([1], [1, -1.2, 0.7], np.random.default_rng(0).normal(size=2000))
    correlations = np.correlate(sound, sound, "full")[len(sound) - 1 :][: lpcc.ORDER + 1]
    predictors = lpcc.predictors(correlations[None])
    np.testing.assert_allclose(predictors[0], linalg.solve_toeplitz(correlations[:-1], correlations[1:]), atol=1e-9)
    cepstrum = np.fft.irfft(-np.log(np.abs(np.fft.rfft([1, *-predictors[0]], 4096))))
    np.testing.assert_allclose(lpcc.cepstra(predictors)[0], 2 * cepstrum[1 : lpcc.ORDER + 1], atol=1e-9)
