"""A scene of the demonstration: its pictures, its verdict and its story. All of it grows with the font."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QImage, QPaintEvent, QResizeEvent, QTransform
from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from reguise.lab import Picture, Verdict
from reguise_desktop.capture.gauge import Gauge
from reguise_desktop.theme import Tone, colour
from reguise_desktop.widgets.icons import smooth_painter
from reguise_desktop.widgets.layout import column
from reguise_desktop.widgets.preview import image_of
from reguise_desktop.widgets.text import Label, restyle

_CAPTION = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop
_LINES_ON_SCREEN = 30
_SIZES = """
QLabel, Strip, Gauge, Sheet {{ font-size: {body}px }}
QLabel[role="display"] {{ font-size: {display}px }}
QLabel#equation {{ font-size: {equation}px }}
QLabel[role="title"] {{ font-size: {title}px }}
QLabel[role="muted"], QLabel[role="small"], SizeSlider QLabel {{ font-size: {small}px }}
QPushButton, QComboBox, QLineEdit, QMenu, QListView {{ font-size: {control}px }}
QPushButton#invitation {{ font-size: {equation}px; padding: {small}px {display}px }}
"""


class LargeType(QWidget):
    """Its type grows with it, to be read across a room. A child dialog would inherit that, so give it the window."""

    def __init__(self, layout: QLayout, story: Label) -> None:
        super().__init__()
        self._story = story
        self.setLayout(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        body = max(16, min(self.height(), self.width() * 9 // 16) // _LINES_ON_SCREEN)
        shares = {"body": 1, "display": 1.7, "title": 1.5, "equation": 1.25, "small": 0.75, "control": 0.72}
        sheet = _SIZES.format_map({name: round(share * body) for name, share in shares.items()})
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)
        self._story.setMinimumHeight(3 * body)  # So that the pictures stay put as the story's length changes.


class Strip(QWidget):
    """A row of captioned pictures, with an arrow or a word between them."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumHeight(96)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.pictures: list[tuple[str, QImage]] = []
        self.links: Sequence[str] = ()

    def show_pictures(self, pictures: Sequence[Picture] = (), links: Sequence[str] = ()) -> None:
        self.pictures, self.links = [(picture.caption, image_of(picture.pixels)) for picture in pictures], links
        self.setAccessibleDescription(". ".join(" ".join(picture.caption.split()) for picture in pictures))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.pictures:
            return
        pitch, line = self.width() / len(self.pictures), self.fontMetrics().lineSpacing()
        gap, lines = (1.5 if any(self.links) else 0.5) * line, [caption.split("\n") for caption, _ in self.pictures]
        words = line * max(map(len, lines)) + 4
        room = QSizeF(pitch - gap, self.height() - words)
        sizes = [QSizeF(image.size()).scaled(room, Qt.AspectRatioMode.KeepAspectRatio) for _, image in self.pictures]
        tallest = max(size.height() for size in sizes)
        top = (room.height() - tallest) / 2
        widest = max(self.fontMetrics().horizontalAdvance(text) for caption in lines for text in caption)
        small = self.font()
        small.setPixelSize(max(8, int(self.fontInfo().pixelSize() * min(1, (pitch - 6) / max(1, widest)))))
        with smooth_painter(self) as painter:
            for place, ((caption, image), size) in enumerate(zip(self.pictures, sizes, strict=True)):
                frame = QRectF((place + 0.5) * pitch - size.width() / 2, top + (tallest - size.height()) / 2, 0, 0)
                frame.setSize(size)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self._brush(image, frame))
                painter.drawRoundedRect(frame, 6, 6)
                painter.setFont(small)
                painter.setPen(colour("text"))
                painter.drawText(QRectF(place * pitch, top + tallest + 4, pitch, words), _CAPTION, caption)
            painter.setFont(self.font())
            painter.setPen(colour("muted"))
            for place, link in enumerate(self.links, 1):
                painter.drawText(QRectF(place * pitch - gap, top, 2 * gap, tallest), Qt.AlignmentFlag.AlignCenter, link)

    def _brush(self, image: QImage, frame: QRectF) -> QBrush:
        ratio = self.devicePixelRatioF()
        brush = QBrush(image.scaled((frame.size() * ratio).toSize(), mode=Qt.TransformationMode.SmoothTransformation))
        brush.setTransform(QTransform().translate(frame.x(), frame.y()).scale(1 / ratio, 1 / ratio))
        return brush


class VerdictView(QWidget):
    """Red is for the system's mistakes alone, so an impostor who is kept out is not shown as a failure."""

    def __init__(self) -> None:
        super().__init__()
        self.headline, self.gauge = Label(role="title", centred=True), Gauge(plain=True)
        self.setLayout(column(self.headline, self.gauge, gap=2))
        self.show_verdict(None)

    def show_verdict(self, verdict: Verdict | None) -> None:
        self.headline.setText(verdict.headline if verdict else "")
        self.gauge.setVisible(verdict is not None)
        if verdict:
            restyle(self.headline, tone=Tone.GOOD if verdict.right else Tone.BAD)
            self.gauge.show_score(verdict.score, verdict.threshold)
