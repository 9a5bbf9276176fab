"""The voice paper's features: 30 linear prediction cepstra of 8 kHz speech, in Hamming windows of 240 samples."""

import numpy as np

from reguise.arrays import Array
from reguise.capture.recordings import Recording
from reguise.voice import spectrum
from reguise.voice.speech import Speech

RATE = 8_000
WINDOW = 240
HOP = 80
"""The paper's windows overlap by 160 samples."""
ORDER = 30


def lpcc(speech: Speech) -> Array:
    """A row for each frame of speech, less their mean, which is mostly the microphone's."""
    rows, last = speech.spoken - speech.spoken[0], speech.spoken[-1] * spectrum.HOP + 2 * WINDOW
    sound = Recording(speech.sound[speech.spoken[0] * spectrum.HOP : last], spectrum.RATE).at(RATE)
    frames = spectrum.windows(np.append(sound[:1], sound[1:] - 0.97 * sound[:-1]), WINDOW, HOP)
    spoken = frames[rows[rows < len(frames)]] * np.hamming(WINDOW)
    correlations = np.fft.irfft(np.abs(np.fft.rfft(spoken, 2 * WINDOW)) ** 2)[:, : ORDER + 1]
    # A floor 40 dB down keeps the recursion stable, and hides how a resampler treats the edge of the band.
    correlations[:, 0] = correlations[:, 0] * (1 + 1e-4) + 1e-12
    coefficients = cepstra(predictors(correlations))
    centred: Array = coefficients - coefficients.mean(axis=0)
    return centred


def predictors(correlations: Array) -> Array:
    """Levinson and Durbin's recursion on each row: the a_k that predict s_n as the sum of a_k s_(n-k)."""
    a = np.zeros((len(correlations), correlations.shape[1] - 1))
    error = correlations[:, 0].copy()
    for i in range(a.shape[1]):
        reflection = (correlations[:, i + 1] - np.einsum("tk,tk->t", a[:, :i], correlations[:, i:0:-1])) / error
        a[:, :i] -= reflection[:, None] * a[:, :i][:, ::-1]
        a[:, i] = reflection
        error *= 1 - reflection**2
    return a


def cepstra(a: Array) -> Array:
    """c_n = a_n + the sum over k < n of (k / n) c_k a_(n-k)."""
    c = a.copy()
    for n in range(2, a.shape[1] + 1):
        c[:, n - 1] += (c[:, : n - 1] * a[:, : n - 1][:, ::-1]) @ (np.arange(1, n) / n)
    return c
