"""What the kiosk shows, sounds and says. It decides nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from reguise.frontend import (
    Guidance,
    KioskSound,
    Language,
    Modality,
    Person,
    Settings,
    Station,
    languages,
    obstacle,
    offers_choice,
)
from reguise_desktop.capture.live import LiveView
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.corners import Corners
from reguise_desktop.kiosk.look import Look
from reguise_desktop.kiosk.masthead import Masthead, read_logo
from reguise_desktop.kiosk.notice import Actions, ButtonRows, Notice
from reguise_desktop.kiosk.prompt import Answer, Prompt
from reguise_desktop.kiosk.sounds import Cue, Sounds
from reguise_desktop.kiosk.wording import Message
from reguise_desktop.language import direction, tr, use_language
from reguise_desktop.theme import Tone, theme
from reguise_desktop.widgets.layout import STRETCH, column, holder, middle
from reguise_desktop.widgets.text import Label, announce

_FOOTNOTE_LETTERS = 240
"""Two lines. The whole of a longer notice is behind the Privacy button."""
_OUTCOME_CUES = {Tone.GOOD: Cue.GOOD, Tone.WARNING: Cue.WARNING, Tone.BAD: Cue.BAD}
_PROMPT_CUES = {(-1, 0): Cue.LEFT, (1, 0): Cue.RIGHT, (0, -1): Cue.UP, (0, 1): Cue.DOWN}


@dataclass(frozen=True)
class Appearance:
    """What the pages show of a station."""

    settings: Settings
    logo: QImage = field(default_factory=QImage)
    tiles: Sequence[Person] = ()
    languages: Mapping[str, Language] = field(default_factory=dict)
    offers_voice: bool = False
    """Whether both faces and voices are enrolled, and either will do."""

    @property
    def language(self) -> Language:
        return self.languages.get(self.settings.kiosk_language) or Language()


def read_appearance(station: Station) -> Appearance:
    """Slow, and so for a job."""
    settings = station.settings()
    tiles = [person for person in station.people() if not obstacle(person, settings)] if settings.kiosk_tiles else []
    logo = read_logo(settings.kiosk_logo)
    return Appearance(settings, logo, tiles, languages(station.folder), offers_choice(station.store))


class Pages(QWidget):
    touched = Signal()
    """Anywhere that no control took."""

    def __init__(self, *, once: bool = False) -> None:
        super().__init__()
        self.setObjectName("kiosk")
        self.appearance, self.look, self.language = Appearance(Settings()), Look(zoom=0), Language()
        self.sounds, self._once, self._backdrop, self._asked = Sounds(self), once, QPixmap(), ""
        self.masthead, self.prompt, self.notice, self.corners = Masthead(), Prompt(), Notice(), Corners()
        self.view, self._beside_capture = LiveView(), ButtonRows("extras")
        self.view.setObjectName("view")
        self._capture = holder(column(STRETCH, (middle(self.view), 1000), self._beside_capture, STRETCH, gap=8))
        self._stack = QStackedWidget()
        for page in (self.prompt, self._capture, self.notice):
            self._stack.addWidget(page)
        self._footnote = Label(role="footnote", wrap=True, centred=True)
        self._warning = Label(role="alert", wrap=True, centred=True)
        self._warning.setProperty("tone", "warning")
        self.setLayout(column(self.masthead, (self._stack, 1), self._footnote, self.corners, gap=10))
        self._warning.setParent(self)
        self._warning.hide()
        self.corners.read_aloud.setVisible(self.sounds.has_voice)
        self.corners.large_text.toggled.connect(self.zoom_to_fit)
        self.corners.read_aloud.toggled.connect(self._read_aloud)
        self.prompt.complained.connect(lambda text: self._sound(Cue.WARNING, text))
        theme().changed.connect(self._theme_changed)

    @property
    def settings(self) -> Settings:
        return self.appearance.settings

    @property
    def front(self) -> QWidget | None:
        return self._stack.currentWidget()

    @property
    def has_preferences(self) -> bool:
        """Whether a visitor has chosen a language, large text or speech for themselves."""
        speech = self.corners.read_aloud.isChecked() != (self.settings.kiosk_sound == KioskSound.SPEECH)
        return speech or self.corners.large_text.isChecked() or self.language.code != self.appearance.language.code

    def show_appearance(self, appearance: Appearance) -> None:
        """A visitor's own choices stay."""
        chosen, self.appearance, settings = self.has_preferences, appearance, appearance.settings
        self.sounds.tones = settings.kiosk_sound != KioskSound.OFF
        self.masthead.name.setText(wording.one_line(settings.kiosk_name))
        self.masthead.show_logo(appearance.logo)
        self.prompt.offer(appearance.tiles, keyboard=settings.kiosk_keyboard)
        if not chosen:
            self.reset_preferences()
        self.zoom_to_fit()

    def show_preview(self, appearance: Appearance) -> None:
        """The first screen, with buttons that do nothing. The operator's window stays in English."""
        self.show_appearance(appearance)
        self.show_corners(home=True, usable=True)
        by_name = [tr("Use my name or number")] if self.settings.walks_up else []
        self.greet(self.update, lambda _: None, dict.fromkeys([*by_name, tr("First time here?")], self.update))
        use_language(None)

    def reset_preferences(self) -> None:
        self.corners.large_text.setChecked(False)
        self.corners.read_aloud.setChecked(self.settings.kiosk_sound == KioskSound.SPEECH)
        self.speak_in(self.appearance.language)

    def speak_in(self, language: Language) -> None:
        """For the pages that are shown from now on."""
        self.language = language
        use_language(language)
        self.setLayoutDirection(direction())
        self.corners.relabel(language.name, wording.help_line(self.settings))
        self._footnote.setText(wording.cut(wording.privacy_notice(self.settings), _FOOTNOTE_LETTERS))
        self.masthead.tick()

    def show_corners(self, *, home: bool, usable: bool) -> None:
        self.corners.back.setVisible(usable and not home)
        self.corners.about.setVisible(usable and home)
        self.corners.language.setVisible(usable and home)
        self.corners.staff.setVisible(usable)

    def greet(self, search: Callable[[], object], named: Callable[[str], None], others: Actions) -> None:
        """The first screen. With walk-up, a touch anywhere on it calls `search`."""
        speech = self.sounds.speech
        self.sounds.speech = speech and self.has_preferences  # Or it would greet an empty room.
        greeting = wording.greeting(self.settings, once=self._once)
        if self.settings.walks_up:
            detail = tr("Touch the screen or press a key, and look at the camera.")
            self.show_message(Message("face", Tone.ACCENT, greeting, detail), {tr("Start"): search, **others})
            self.notice.on_touch = search
        else:
            self._show(self.prompt)
            self.prompt.ask(Answer.NAME, tr("Your name or number"), greeting, wording.give_a_name(), named, others)
            self.sounds.say(self.prompt.accessibleDescription())
        self.sounds.speech = speech
        self.fit_greeting()

    def fit_greeting(self) -> None:
        """Large text needs the room of the first screen's footnote and clock."""
        self._footnote.setVisible(not self.look.large_text)
        self.masthead.show_hour(self.look.tall and not self.look.large_text)

    def ask(
        self, kind: Answer, what: str, title: str, note: str, then: Callable[[str], None], extras: Actions | None = None
    ) -> None:
        self._show(self.prompt)
        self._sound(Cue.ASK, f"{title}. {note}")
        self.prompt.ask(kind, what, title, note, then, extras or {})

    def show_message(self, message: Message, actions: Actions | None = None, main: int | None = 0) -> None:
        self.notice.show_message(message, actions or {}, main)
        self._show(self.notice)
        self._sound(_OUTCOME_CUES.get(message.tone), message.spoken)

    def show_capture(self, modality: Modality, extras: Actions, *, enrolling: bool) -> None:
        self._asked = ""
        self.sounds.stop_speaking()
        self.sounds.play(Cue.ASK)
        self.view.start(modality, enrolling=enrolling)
        self.view.setMaximumHeight(self.look.pixels(480 if modality is Modality.VOICE else 4000))
        self._beside_capture.offer(extras)
        self._show(self._capture)

    def guide(self, guidance: Guidance) -> None:
        """A prompt is said at once, and advice when nothing else is. No tone plays while the microphone listens."""
        self.view.guide(guidance)
        page = self.view.currentWidget()
        cue = _PROMPT_CUES.get((guidance.turn, guidance.nod))
        asked = guidance.digits or guidance.hint
        may_speak = cue or guidance.digits or not self.sounds.is_speaking()
        if asked != self._asked and may_speak and page and guidance.progress < 1:
            self._asked = asked
            self._sound(cue, page.accessibleDescription())

    def warn(self, text: str) -> None:
        """Over the masthead, so that no key moves under a finger. No text takes the warning away."""
        self._warning.setText(text)
        self._warning.setVisible(bool(text))
        if text:
            place = self.masthead.geometry()
            self._warning.setGeometry(place.x(), place.y(), place.width(), self._warning.heightForWidth(place.width()))
            self._warning.raise_()
            announce(self, text)
            self._sound(Cue.WARNING, text)

    def zoom_to_fit(self) -> None:
        look = Look.on(self.size(), self.settings.kiosk_colour, large_text=self.corners.large_text.isChecked())
        if look != self.look:
            self.look = look
            self._apply_look()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._backdrop = QPixmap()
        self.zoom_to_fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._backdrop.isNull():
            self._backdrop = self.look.backdrop(self.size(), self.devicePixelRatioF())
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.touched.emit()

    def _theme_changed(self) -> None:
        if self.look.zoom:  # It is 0 until the pages are first sized.
            self._apply_look()

    def _apply_look(self) -> None:
        look, self._backdrop = self.look, QPixmap()
        look.apply_to(self)
        self.setContentsMargins(*map(look.pixels, (24, 24, 24, 24) if look.tall else (24, 12, 24, 14)))
        self.notice.emblem.look = look
        self.view.preview.ground = QColor(10, 11, 16, 215 if look.is_pale else 90)
        self.view.preview.guide_colour = look.brand.darker(200) if look.is_pale else look.brand.lighter(125)
        self.view.preview.caption_scale = 1.3 if look.large_text else 1.0
        self.view.voice.icon.hide()
        self.view.voice.meter.tint = "accent" if look.is_pale else look.colour
        self.view.voice.body.setContentsMargins(*[look.pixels(20)] * 4)
        self.prompt.apply_look(look)
        self.corners.apply_look(look)
        for choices in self.findChildren(ButtonRows):
            choices.rearrange()
        self.update()

    def _show(self, page: QWidget) -> None:
        self._footnote.hide()
        self.masthead.show_hour(False)
        self._stack.setCurrentWidget(page)
        page.setFocus()

    def _sound(self, cue: Cue | None, words: str) -> None:
        if cue:
            self.sounds.play(cue)
        self.sounds.say(words)

    def _read_aloud(self, on: bool) -> None:
        self.sounds.speech = on
        self.sounds.stop_speaking()
        if self.has_preferences and self.front:
            self.sounds.say(self.front.accessibleDescription())
