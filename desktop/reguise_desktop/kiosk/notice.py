"""The page that tells a visitor something, and the buttons that any page offers."""

from collections.abc import Callable, Iterator, Mapping

from PySide6.QtCore import QRect, QRectF, QSize
from PySide6.QtGui import QColor, QMouseEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QPushButton, QScroller, QSizePolicy, QStyle, QWidget

from reguise_desktop.kiosk.look import Look
from reguise_desktop.kiosk.wording import Message, cut
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import draw_icon, smooth_painter
from reguise_desktop.widgets.layout import STRETCH, Card, column, scrolling
from reguise_desktop.widgets.text import Label, announce, restyle

Actions = Mapping[str, Callable[[], object]]
_TITLE_LETTERS, _MOST_IN_A_COLUMN = 56, 5
_DISCS = {Tone.GOOD: "#16a34a", Tone.WARNING: "#c2710a", Tone.BAD: "#dc2637"}


class KioskButton(Button):
    """The style sheet draws its focus."""

    def paintEvent(self, event: QPaintEvent) -> None:
        QPushButton.paintEvent(self, event)


class ButtonRows(QWidget):
    """Buttons in as many rows as their words need, which differs by language."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName(name)
        self.buttons: list[Button] = []
        self.centred = True
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def offer(self, actions: Actions, main: int | None = None) -> None:
        """`main` is the place of the one that stands out."""
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        self.setProperty("many", len(actions) > _MOST_IN_A_COLUMN)
        self.buttons = [
            KioskButton(text, act, "primary" * (n == main)) for n, (text, act) in enumerate(actions.items())
        ]
        for button in self.buttons:
            button.setParent(self)
            button.show()
        self.setVisible(bool(actions))
        self.rearrange()

    def rearrange(self) -> None:
        self.updateGeometry()
        for button, place in self._places(self.width()):
            button.setGeometry(QStyle.visualRect(self.layoutDirection(), self.rect(), place))

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for _, place in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(1, self.heightForWidth(2**20))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.rearrange()

    def _places(self, width: int) -> Iterator[tuple[Button, QRect]]:
        height = max((button.sizeHint().height() for button in self.buttons), default=0)
        gap, sized = height // 5, [(button, min(width, button.sizeHint().width())) for button in self.buttons]
        rows = _rows(sized, width, gap)
        if self.centred and len(rows) > 1:  # The narrowest that needs no more rows, so that none is left nearly empty.
            narrower = (_rows(sized, width * tenths // 10, gap) for tenths in range(4, 11))
            rows = next(each for each in narrower if len(each) == len(rows))
        for number, line in enumerate(rows):
            left = (width - sum(each + gap for _, each in line) + gap) // 2 if self.centred else 0
            for button, wanted in line:
                yield button, QRect(left, number * (height + gap), wanted, height)
                left += wanted + gap


def _rows(sized: list[tuple[Button, int]], width: int, gap: int) -> list[list[tuple[Button, int]]]:
    rows: list[list[tuple[Button, int]]] = [[]]
    for button, wanted in sized:
        if rows[-1] and sum(each + gap for _, each in rows[-1]) + wanted > width:
            rows.append([])
        rows[-1].append((button, wanted))
    return rows


class Emblem(QWidget):
    """An icon on a disc, in halos. An outcome's colour can be read from across a lobby."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("emblem")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.look, self.message = Look(), Message("lock", Tone.ACCENT, "")

    def paintEvent(self, event: QPaintEvent) -> None:
        centre, radius = QRectF(self.rect()).center(), min(self.width(), self.height()) / 2
        disc = _DISCS.get(self.message.tone)
        with smooth_painter(self) as painter:
            painter.setBrush(QColor(255, 255, 255, 80 if self.look.is_pale else 24))
            for share in (1, 0.83):
                painter.drawEllipse(centre, share * radius, share * radius)
            painter.setBrush(QColor("white" if disc else self.look.ink))
            painter.drawEllipse(centre, 0.66 * radius, 0.66 * radius)
            if disc:
                painter.setBrush(QColor(disc))
                painter.drawEllipse(centre, 0.62 * radius, 0.62 * radius)
            box = QRectF(0, 0, 0.74 * radius, 0.74 * radius)
            box.moveCenter(centre)
            draw_icon(painter, self.message.icon, "white" if disc else self.look.brand.name(), box)


class Notice(QWidget):
    """A message, and what can be done about it. A long one is on a card, which scrolls if it must."""

    def __init__(self) -> None:
        super().__init__()
        self.on_touch: Callable[[], object] | None = None
        self.emblem, self.choices = Emblem(), ButtonRows("choices")
        self.title = Label(role="headline", wrap=True, centred=True)
        self.detail, self._reading = Label(role="detail", wrap=True, centred=True), Label(role="reading", wrap=True)
        self._scroller = scrolling(column(self._reading))
        QScroller.grabGesture(self._scroller.viewport(), QScroller.ScrollerGestureType.LeftMouseButtonGesture)
        self._card = Card(self._scroller, margin=0, role="reading")
        self._card.setObjectName("card")
        parts = (self.emblem, 30), self.title, self.detail, (self._card, 30), 14, self.choices
        self.setLayout(column(STRETCH, *parts, STRETCH, gap=10))

    def show_message(self, message: Message, actions: Actions, main: int | None = 0) -> None:
        self.on_touch, self.emblem.message = None, message
        self.emblem.setVisible(not message.long)
        self.emblem.update()
        self._card.setVisible(message.long)
        self.title.setText(cut(message.title, _TITLE_LETTERS))
        restyle(self.title, role="question" if message.long or len(message.title) > 26 else "headline")
        self.detail.say("" if message.long else message.detail)
        self._reading.setText(message.detail if message.long else "")
        self._scroller.verticalScrollBar().setValue(0)
        self.choices.offer(actions, main)
        self.setFocusProxy(self.choices.buttons[main] if actions and main is not None else self.title)
        announce(self, message.spoken)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Taking the press is what brings the release here."""
        event.setAccepted(self.on_touch is not None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.on_touch:
            self.on_touch()
