"""Which face in a frame is meant, and whether it is good enough. Light is judged on the face, never on the frame."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from reguise.arrays import Array, Frame
from reguise.errors import Cause, NotAcquired
from reguise.face.geometry import Face, aligned, grey
from reguise.face.visibility import Visibility, visibility_of

NO_FACE = Cause("no-face", "No face was found. Face the camera in good light.")
TWO_FACES = Cause("two-faces", "There is more than one face. One person only, please.")
TOO_SMALL = Cause("face-too-small", "The face is too small. Come closer.")
CUT_OFF = Cause("face-cut-off", "Part of the face is out of view. Move to the middle.")
TOO_DARK = Cause("face-too-dark", "The face is too dark. Face a light.")
BACKLIT = Cause("face-backlit", "There is too much light behind the face. Turn away from the window, or face a light.")
TOO_BRIGHT = Cause("face-too-bright", "The face is too bright. Move out of the glare.")
BLURRED = Cause("face-blurred", "The face is blurred. Hold still.")
TURNED = Cause("face-turned-away", "The face is turned away. Look straight at the camera.")
NOT_UPRIGHT = Cause("face-not-upright", "The face is not upright. Straighten your head, or the camera.")
EYES_COVERED = Cause("eyes-covered", "The eyes are hidden. Take off sunglasses, or whatever covers them.")
MOUTH_COVERED = Cause("mouth-covered", "The nose or the mouth is hidden. Take off a mask, or whatever covers them.")
COVERED = Cause("face-covered", "Too much of the face is hidden. Uncover it, or clean the camera.")
COARSE = Cause("face-too-coarse", "The picture shows too little detail of the face. Come closer, and hold still.")
DISTORTED = Cause("face-distorted", "The picture is distorted. Turn off any filter, or use another camera.")
MISSHAPEN = Cause("face-misshapen", "The face is pulled out of shape. Move back, or use an ordinary lens.")
WASHED_OUT = Cause("face-washed-out", "The picture is washed out. Clean the camera, or move out of the glare.")

MIN_CONTRAST, MAX_FLAT_SHARE = 0.07, 0.6
FADED_CONTRAST, GREY = 0.14, 10
"""In a grey picture, the channels of a pixel differ by less than `GREY` levels on average."""
MAX_HIDDEN_FACE, MAX_COARSENESS = 0.33, 0.25
"""Past these, strangers in the same state look too alike for a threshold to keep apart."""
USUAL_HIDDEN, USUAL_DISTORTION, USUAL_GRAIN, USUAL_SHADING, USUAL_BENDING = 0.04, 0.6, 0.65, 0.4, 0.12
"""Few ordinary photos have more."""


@dataclass(frozen=True)
class Limits:
    size: float
    """The least height of the head, in pixels."""
    brightness: float
    """The least level that the brightest tenth of the face must reach."""
    glare: float
    """The largest share of the face that may be pure white."""
    sharpness: float
    yaw_ratio: float
    rival: float
    """The largest that another face may be, as a share of this one's size."""
    hidden: float = 0.8
    """The largest share of both eyes, the nose or the mouth that may be hidden."""
    distortion: float = 0.99
    bending: float = 0.7


TO_VERIFY = Limits(size=36, brightness=14, glare=0.85, sharpness=0.3, yaw_ratio=np.inf, rival=np.inf)
TO_ENROLL = Limits(size=56, brightness=28, glare=0.7, sharpness=0.38, yaw_ratio=0.9, rival=0.75)
CLEAR = replace(TO_VERIFY, brightness=45, glare=0.5, yaw_ratio=0.5, hidden=0.5, distortion=0.85, bending=0.5)
"""A picture beyond these is compared. If it fails, its fault is named and no failure is counted."""
IDEAL = replace(CLEAR, size=110, brightness=60, glare=0.3, sharpness=0.5, yaw_ratio=0.25, rival=0.75)
"""What a live capture asks for. It settles for less."""


@dataclass(frozen=True)
class Sighting:
    """The dominant face of a frame, which has been turned upright if it needed to be."""

    frame: Frame
    face: Face
    rival: float
    """The size of the largest other face that is wholly in view, as a share of this one's."""
    gain: float = 1.0
    """What the frame was brightened by, to find the face."""

    @classmethod
    def among(cls, faces: list[Face], frame: Frame, gain: float = 1.0) -> "Sighting":
        if not faces:
            raise NotAcquired(NO_FACE)
        face = max(faces, key=lambda face: _prominence(face, frame))
        rivals = [other.size for other in faces if other is not face and _in_view(other, frame, 0.12)]
        return cls(frame, face, max(rivals, default=0.0) / face.size, gain)

    @cached_property
    def crop(self) -> Frame:
        return aligned(self.frame, self.face)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """In fractions of the picture as the camera gave it."""
        left, top, width, height = (self.face.box / np.tile(_extent(self.frame), 2)).tolist()
        for _ in range(self.face.turns):
            left, top, width, height = 1 - top - height, left, height, width
        return left, top, width, height

    @cached_property
    def visibility(self) -> Visibility:
        return visibility_of(self.crop)

    @cached_property
    def _levels(self) -> np.typing.NDArray[np.float32]:
        """From the brows to the mouth."""
        return grey(self.crop)[38:102, 28:84].astype(np.float32)

    @cached_property
    def brightness(self) -> float:
        return float(np.sort(self._levels, axis=None)[self._levels.size * 9 // 10]) / self.gain

    @cached_property
    def sharpness(self) -> float:
        """Fine detail against coarse detail, which depends little on the light, the skin or the camera's noise."""
        fine, middle, coarse = (cv2.GaussianBlur(self._levels, (0, 0), width) for width in (1, 2, 4))
        return float(np.std(fine - middle) / (np.std(middle - coarse) + 1e-3))

    @property
    def contrast(self) -> float:
        return float(self._levels.std() / (self._levels.mean() + 1e-3))

    @property
    def posterised(self) -> bool:
        """Whether most of the face has one of eight greys. That is normal only in a dim picture."""
        counts = np.sort(np.bincount(self._levels.astype(np.intp).ravel()))
        return bool(self._levels.std() > 20 and counts[-8:].sum() > MAX_FLAT_SHARE * self._levels.size)

    @property
    def faded(self) -> bool:
        """As on an ID card: of low contrast, or grey in a picture that has colour."""
        on_face, around = (np.ptp(part, axis=2).mean() for part in (self.crop[38:102, 28:84], self.frame[::8, ::8]))
        return bool(self.contrast < FADED_CONTRAST or on_face < GREY < around)

    @property
    def backlit(self) -> bool:
        return self.gain == 1 and self.brightness < 100 and float(np.mean(self.frame[::8, ::8, 1] > 225)) > 0.1

    @property
    def weight(self) -> float:
        """How much this picture should count beside others of the same person."""
        return min(1.0, self.face.size / IDEAL.size) * min(1.0, 0.5 + self.brightness / IDEAL.brightness / 2)

    @property
    def defects(self) -> dict[str, float]:
        """What makes strangers alike when they share it. Each is 0 for most plain photos."""
        seen = self.visibility
        return {
            "occlusion": max(0.0, seen.face - USUAL_HIDDEN),
            "degradation": seen.coarseness + max(0.0, seen.distortion - USUAL_DISTORTION),
            "grain": max(0.0, seen.grain - USUAL_GRAIN),
            "shading": max(0.0, seen.shading - USUAL_SHADING),
            "deformation": max(0.0, seen.bending - USUAL_BENDING) / 2 + self.face.stretch,
        }

    def fault(self, limits: Limits) -> Cause | None:
        """What the person should mend first, if the face is not within the limits."""
        seen = self.visibility
        faults = (
            (self.rival > limits.rival, TWO_FACES),
            (self.face.size < limits.size, TOO_SMALL),
            (not _in_view(self.face, self.frame, 0.0), CUT_OFF),
            (self.brightness < limits.brightness, BACKLIT if self.backlit else TOO_DARK),
            (np.mean(self._levels >= 250) > limits.glare, TOO_BRIGHT),
            (self.sharpness < limits.sharpness, BLURRED),
            (abs(self.face.yaw_ratio) > limits.yaw_ratio, TURNED),
            (not seen.upright, NOT_UPRIGHT),
            (seen.distortion > limits.distortion, DISTORTED),
            (min(seen.left_eye, seen.right_eye) > limits.hidden, EYES_COVERED),
            (max(seen.nose, seen.mouth) > limits.hidden, MOUTH_COVERED),
            (seen.face > MAX_HIDDEN_FACE, COVERED),
            (seen.coarseness > MAX_COARSENESS, COARSE),
            (seen.bending > limits.bending, MISSHAPEN),
            (self.contrast < MIN_CONTRAST, WASHED_OUT),
            (self.posterised, DISTORTED),
        )
        return next((cause for found, cause in faults if found), None)


def _extent(frame: Frame) -> Array:
    return np.array(frame.shape[1::-1], np.float64)


def _prominence(face: Face, frame: Frame) -> float:
    """Its size, halved at the very edge of the frame, and halved in profile."""
    off_centre = min(0.5, float(np.abs(face.centre / _extent(frame) - 0.5).max()))
    return face.size * (1 - off_centre) * (1 - min(0.5, abs(face.yaw_ratio)))


def _in_view(face: Face, frame: Frame, margin: float) -> bool:
    """Whether every landmark is inside the frame by this share of the face's size."""
    return bool(np.minimum(face.landmarks, _extent(frame) - face.landmarks).min() >= margin * face.size)
