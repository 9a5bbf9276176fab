"""Writing sound in the forms that recorders save."""

import av
import numpy as np


def write_sound(path, channels, from_rate, codec="pcm_s16le", rate=None, container=None):
    """`channels` is one array of floats, or a list of two."""
    channels = np.atleast_2d(np.asarray(channels, np.float32))
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(str(path), "w", format=container) as file:
        track = file.add_stream(codec, rate or from_rate, {"strict": "experimental"}, layout=layout)
        frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
        frame.sample_rate, frame.pts = from_rate, 0
        file.mux(track.encode(frame) + track.encode(None))
    return path
