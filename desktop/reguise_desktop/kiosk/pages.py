"""What the kiosk shows. It decides nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtGui import QImage, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QStackedWidget, QWidget

from reguise.frontend import Modality, Person, Settings, Station, obstacle
from reguise_desktop.capture.live import LiveView
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.masthead import Masthead, read_logo
from reguise_desktop.kiosk.prompt import Answer, Prompt
from reguise_desktop.kiosk.wording import Message
from reguise_desktop.kiosk.zoom import apply_zoom, zoom_for
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, add, clear, column, holder, middle, row
from reguise_desktop.widgets.text import Label, NameLabel, announce, restyle

Actions = Mapping[str, Callable[[], object]]
_TITLE_LETTERS = 70
_FOOTNOTE_LETTERS = 240
"""Two lines. The whole of a longer notice is behind the Privacy button."""


@dataclass(frozen=True)
class Appearance:
    """What the pages show of a station."""

    settings: Settings
    logo: QImage
    tiles: Sequence[Person]


def read_appearance(station: Station) -> Appearance:
    """Slow, and so for a job."""
    settings = station.settings()
    people = [person for person in station.people() if not obstacle(person, settings)] if settings.kiosk_tiles else []
    return Appearance(settings, read_logo(settings.kiosk_logo), people)


class Notice(QWidget):
    """A message, and what can be done about it."""

    def __init__(self) -> None:
        super().__init__()
        self.on_touch: Callable[[], object] | None = None
        self._icon, self._buttons = Icon("lock", Tone.ACCENT, disc=True), row(gap=14)
        self._icon.setObjectName("emblem")
        self.title = Label(role="headline", wrap=True, centred=True)
        self.detail = Label(role="detail", wrap=True, centred=True)
        emblem = row(STRETCH, self._icon, STRETCH)
        self.setLayout(column(STRETCH, emblem, self.title, self.detail, 10, self._buttons, STRETCH, gap=14))

    def tell(self, message: Message, actions: Actions, *, long: bool = False) -> None:
        self.on_touch = None
        self._icon.change(message.icon, message.tone)
        self._icon.setVisible(not long)
        self.title.setText(wording.cut(message.title, _TITLE_LETTERS))
        self.detail.setText(message.detail)
        restyle(self.detail, role="reading" if long else "detail")
        buttons = _offer(self._buttons, actions, "primary")
        self.setFocusProxy(buttons[0] if buttons else self.title)
        announce(self, f"{message.title}. {message.detail}")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Taking the press is what brings the release here."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.on_touch:
            self.on_touch()


class Pages(QWidget):
    def __init__(self, *, once: bool = False) -> None:
        super().__init__()
        self.setObjectName("kiosk")
        self.settings = Settings()
        self._once, self._zoom = once, 0.0
        self.masthead, self.prompt, self.notice, self.view = Masthead(), Prompt(), Notice(), LiveView()
        self.view.setObjectName("view")
        self._capture = holder(column(STRETCH, (middle(self.view), 1000), STRETCH, gap=0))
        self._stack = QStackedWidget()
        for page in (self.prompt, self._capture, self.notice):
            self._stack.addWidget(page)
        self._footnote, self._help = Label(role="footnote", wrap=True, centred=True), NameLabel(role="help")
        self.back, self._extras = Button("Start again", None, "corner"), row()
        self.about, self.operator = Button("Privacy", None, "corner"), Button("Operator", None, "corner")
        corners = row(self.back, (self._help, 1), self._extras, self.about, self.operator, gap=10)
        self._corners = holder(corners)
        self._corners.setObjectName("corners")
        self.setLayout(column(self.masthead, (self._stack, 1), self._footnote, self._corners, gap=6))

    @property
    def front(self) -> QWidget | None:
        return self._stack.currentWidget()

    @property
    def greeting(self) -> str:
        return "Welcome" if self.settings.kiosk_command or self._once else "Check in here"

    def show_appearance(self, appearance: Appearance) -> None:
        self.settings = settings = appearance.settings
        self.masthead.name.setText(wording.owner_name(settings))
        self.masthead.show_logo(appearance.logo)
        self._help.setText(wording.help_line(settings))
        self._footnote.setText(wording.cut(wording.privacy_notice(settings), _FOOTNOTE_LETTERS))
        self.prompt.offer(appearance.tiles, keyboard=settings.kiosk_keyboard)

    def show_corners(self, *, home: bool, usable: bool) -> None:
        self.back.setVisible(usable and not home)
        self.about.setVisible(usable and home)
        self.operator.setVisible(usable)

    def greet(self, search: Callable[[], object], ask_name: Callable[[], object], named: Callable[[str], None]) -> None:
        """The first screen. With walk-up, a touch anywhere on it calls `search`."""
        if self.settings.walks_up:
            detail = "Touch the screen or press a key, and look at the camera."
            actions = {"Start": search, "Use my name or number": ask_name}
            self.tell(Message("face", Tone.ACCENT, self.greeting, detail), actions)
            self.notice.on_touch = search
        else:
            self.ask_name(self.greeting, wording.GIVE_A_NAME, named)
        self._footnote.show()

    def ask_name(self, title: str, note: str, then: Callable[[str], None]) -> None:
        self.ask(Answer.NAME, "Your name or number", title, note, then)

    def ask(
        self, kind: Answer, what: str, title: str, note: str, then: Callable[[str], None], extras: Actions | None = None
    ) -> None:
        self._show(self.prompt, extras or {})
        self.prompt.ask(kind, what, title, note, then)

    def tell(self, message: Message, actions: Actions | None = None, *, long: bool = False) -> None:
        self.notice.tell(message, actions or {}, long=long)
        self._show(self.notice, {})

    def show_capture(self, modality: Modality, extras: Actions, *, enrolling: bool) -> None:
        self.view.start(modality, enrolling=enrolling)
        self._show(self._capture, extras)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.zoom_to_fit()

    def zoom_to_fit(self) -> None:
        if (zoom := zoom_for(self.size())) != self._zoom:
            self._zoom = zoom
            apply_zoom(self, zoom)
            self.setContentsMargins(*(round(zoom * pixels) for pixels in (18, 10, 18, 8)))

    def _show(self, page: QWidget, extras: Actions) -> None:
        self._footnote.hide()
        _offer(self._extras, extras, "")
        self._stack.setCurrentWidget(page)
        page.setFocus()


def _offer(place: QBoxLayout, actions: Actions, first_role: str) -> list[Button]:
    clear(place)
    buttons = [Button(text, act, "" if n else first_role) for n, (text, act) in enumerate(actions.items())]
    if buttons:
        add(place, STRETCH, *buttons, STRETCH)
    for button in buttons:
        button.show()
    return buttons
