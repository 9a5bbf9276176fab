import itertools

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage

from reguise.frontend import Guidance, Modality
from reguise_desktop.capture.live import LiveView
from reguise_desktop.theme import DARK, theme
from support.windows import until

SIZES = [(700, 420), (1500, 900)]


def started(qtbot, modality, size=SIZES[0]):
    qtbot.addWidget(view := LiveView())
    theme().style(view)
    view.resize(*size)
    view.show()
    view.start(modality)
    if modality is Modality.FACE:
        view.preview.show_frame(np.full((480, 640, 3), 90, np.uint8))
        until(lambda: view.preview.showing)
    return view


def places_of(colour, widget):
    """The pixels of that colour, across and down from the middle, in shares of the height."""
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    pixels = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), image.width())
    return (np.argwhere(pixels == QColor(colour).rgb()) - np.array(pixels.shape) / 2)[:, ::-1] / image.height()


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("way", [(-1, 0), (1, 0), (0, -1), (0, 1)])
def test_the_guide_goes_the_way_that_the_reflection_must_even_right_to_left(qtbot, size, way):
    view = started(qtbot, Modality.FACE, size)
    view.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
    view.guide(Guidance("", 0.0, turn=way[0], nod=way[1]))
    beside_the_ring = (0, 0.07)
    assert (places_of(DARK.fill, view).mean(axis=0) - beside_the_ring) @ way > 0.1


@pytest.mark.parametrize("size", [*SIZES, (600, 900), (400, 400)])
def test_no_guide_or_caption_covers_any_of_the_picture(qtbot, size):
    view = started(qtbot, Modality.FACE, size)
    whole = len(places_of("#5a5a5a", view))
    assert whole > min(size) ** 2 / 6
    for turn, nod in ((-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)):
        view.guide(Guidance("A long hint, which needs more than one line. " * 3, 0.5, turn=turn, nod=nod, hold=True))
        assert len(places_of("#5a5a5a", view)) >= whole


def test_waiting_has_a_sign_of_its_own_and_progress_fills_the_ring(qtbot):
    view = started(qtbot, Modality.FACE)
    view.guide(Guidance("", 0.25, hold=True))
    assert len(places_of(DARK.warning, view)) > 100
    assert not len(places_of(DARK.fill, view))
    quarter = len(places_of(DARK.good, view))
    view.guide(Guidance("", 0.75))
    assert len(places_of(DARK.good, view)) > 2.5 * quarter > 0
    assert not len(places_of(DARK.warning, view))


@pytest.mark.parametrize("size", SIZES)
def test_the_digits_asked_for_are_shown_once_in_large_type(qtbot, size):
    view = started(qtbot, Modality.VOICE, size)
    hint = "Too loud. Say these digits: 4 0 2 9 1 7 3 5"
    view.guide(Guidance(hint, 0.0, digits="40291735", advice="Too loud."))
    digits = view.voice.digits
    tiles = digits.tiles()
    gaps = {round(right.left() - left.right()) for left, right in itertools.pairwise(tiles)}
    assert digits.isVisible()
    assert "".join(digits.text().split()) == "40291735"
    assert (len(tiles), len(gaps), min(gaps) > 0) == (8, 1, True)
    assert all(QRectF(digits.rect()).adjusted(-1, -1, 1, 1).contains(tile) for tile in tiles)
    assert tiles[0].height() > size[1] / 7
    assert view.voice.hint.text() == "Too loud."
    assert view.voice.accessibleDescription() == "Too loud. Say each digit aloud, one by one. 4 0 2 9 1 7 3 5"


def test_without_the_check_any_language_is_invited(qtbot):
    view = started(qtbot, Modality.VOICE)
    view.guide(Guidance("", 0.1))
    assert "any language" in view.voice.ask.text()
