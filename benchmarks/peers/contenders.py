"""Each contender's way from a frame or a sound to a decision. Each imports only its own libraries.

contenders.py NAME warm INPUTS.npy      for each line read, decides every input and prints the times
contenders.py NAME enroll FILE OUT.npy
contenders.py NAME verify FILE IN.npy   one decision, in a process of its own
"""

import json
import os
import sys
import time
from collections.abc import Callable

import numpy as np

Describe = Callable[[np.ndarray], np.ndarray]
RATE = 16_000


def opencv() -> Describe:
    """YuNet and SFace on the full frame, as OpenCV's own sample runs them."""
    import cv2

    folder = os.environ["REGUISE_MODELS"]
    detector = cv2.FaceDetectorYN.create(f"{folder}/face_detection_yunet_2023mar_int8bq.onnx", "", (640, 480), 0.6)
    recogniser = cv2.FaceRecognizerSF.create(f"{folder}/face_recognition_sface_2021dec_int8bq.onnx", "")
    return lambda frame: recogniser.feature(recogniser.alignCrop(frame, detector.detect(frame)[1][0])).ravel()


def howdy() -> Describe:
    """CLAHE, a height of 320, dlib's HOG with one upsample, five landmarks and its ResNet."""
    import cv2
    import dlib
    import face_recognition_models as files

    detector, clahe = dlib.get_frontal_face_detector(), cv2.createCLAHE(2.0, (8, 8))
    landmarks = dlib.shape_predictor(files.pose_predictor_five_point_model_location())
    network = dlib.face_recognition_model_v1(files.face_recognition_model_location())

    def describe(frame: np.ndarray) -> np.ndarray:
        grey, scale = clahe.apply(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)), 320 / len(frame)
        frame, grey = (cv2.resize(p, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for p in (frame, grey))
        faces = detector(grey, 1)
        return (
            np.array(network.compute_face_descriptor(frame, landmarks(frame, faces[0]), 1)) if faces else np.ones(128)
        )

    return describe


def resemblyzer() -> Describe:
    from resemblyzer import VoiceEncoder, preprocess_wav

    encoder = VoiceEncoder("cpu", verbose=False)
    return lambda sound: encoder.embed_utterance(preprocess_wav(sound))


PEERS = {"opencv": opencv, "howdy": howdy, "resemblyzer": resemblyzer}


def peer(name: str, inputs: np.ndarray) -> Callable[[np.ndarray], bool]:
    describe = PEERS[name]()
    enrolled = describe(inputs[0])
    return lambda media: alike(describe(media), enrolled)


def alike(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(one @ other > 0.9 * np.linalg.norm(one) * np.linalg.norm(other))


def ours(name: str, inputs: np.ndarray) -> Callable[[np.ndarray], bool]:
    """The key is expanded anew for each decision, as it is for each attempt. A second thread does what it does at a
    station: that, and the passive check.

    "ENGINE, followed" is a later frame of a live attempt: the key is ready, and the face has moved by a few pixels.
    """
    from contextlib import suppress
    from dataclasses import replace

    from reguise import Recording
    from reguise.engines.base import Purpose, Reference, Sample
    from reguise.engines.catalogue import load_engine
    from reguise.engines.rule import judge
    from reguise.errors import NotAcquired
    from reguise.face.live.antispoof import AntiSpoof
    from reguise.protection.keys import Key
    from reguise.threads import meanwhile

    name, _, followed = name.partition(", ")
    engine, key = load_engine(name), Key.generate()
    # A station that has downloaded nothing has no passive check.
    antispoof = AntiSpoof() if engine.modality == "face" and engine.listing.models else None
    faces = {media.ctypes.data: engine.sight(media).face for media in inputs} if followed else {}
    before = {place: replace(face, landmarks=face.landmarks + 4) for place, face in faces.items()}

    def sample(media: np.ndarray) -> Sample:
        if engine.modality == "voice":
            return engine.sample(Recording(media, RATE), Purpose.VERIFY)
        sighting = engine.sight(media, thorough=False, near=before.get(media.ctypes.data))
        passive = antispoof and meanwhile(antispoof, sighting.frame, sighting.face)
        try:
            return engine.sample_of(sighting, Purpose.VERIFY)
        finally:
            _ = passive and passive.result()

    ready = engine.scheme.under(key.derive())
    template = ready.protect(engine.features([sample(inputs[0])], Purpose.VERIFY))

    def decide(media: np.ndarray) -> bool:
        expanding = None if followed else meanwhile(lambda: engine.scheme.under(key.derive()))
        with suppress(NotAcquired):  # The odd frame is too blurred to use.
            samples, matcher = [sample(media)], expanding.result() if expanding else ready
            return bool(judge(engine.rule, engine.measure(samples, Reference(matcher, template))).accepted)
        return False

    return decide


def serve(name: str, inputs: np.ndarray) -> None:
    decide = (peer if name in PEERS else ours)(name, inputs)
    for _ in sys.stdin:
        taken = []
        for media in inputs:
            start = time.perf_counter()
            decide(media)
            taken.append(1000 * (time.perf_counter() - start))
        print(json.dumps(taken), flush=True)


def describe_file(name: str, file: str) -> np.ndarray:
    if name == "resemblyzer":
        return resemblyzer()(file)
    import cv2

    return PEERS[name]()(cv2.imread(file))


if __name__ == "__main__":
    match sys.argv[1:]:
        case name, "warm", inputs:
            serve(name, np.load(inputs))
        case name, "enroll", file, stored:
            np.save(stored, describe_file(name, file))
        case name, "verify", file, stored:
            print(alike(describe_file(name, file), np.load(stored)))
