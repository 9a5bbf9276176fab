"""For an open day: a loop that invites, then one visitor's own face, wiped when they leave. It offers nothing else."""

import gc
import hmac
from collections.abc import Callable
from enum import Enum, auto

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLayout, QStackedWidget, QWidget

from reguise.errors import ReguiseError, UsageError
from reguise.frontend import Guidance, Live, Settings
from reguise.lab import Step, host_visitor, sample_story
from reguise_desktop.jobs import Job, Task
from reguise_desktop.lab.scene import LargeType, Strip
from reguise_desktop.widgets.controls import Button, Entry
from reguise_desktop.widgets.cover import Cover
from reguise_desktop.widgets.dialogs import FormQuestion
from reguise_desktop.widgets.layout import STRETCH, column, holder, row
from reguise_desktop.widgets.preview import Preview
from reguise_desktop.widgets.secrets import Secret, SecretForm
from reguise_desktop.widgets.text import Label, announce

STEP_MILLISECONDS = 8_000
FILMING_MILLISECONDS = 25_000
"""With four steps, a visit is over within a minute."""
SHORTEST_EXIT_WORD = 6
_GO_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)
_INVITATION = "Can a face be changed like a password?"
_PROMISE = "The camera is off until you press the button. Nothing is saved, and your face is wiped when you leave."


def ask_exit_word(parent: QWidget, then: Callable[[str], object]) -> None:
    """The lab needs no station, so there may be no operator passphrase to leave by."""

    def checked(word: str) -> str:
        if len(word) < SHORTEST_EXIT_WORD:
            raise UsageError(f"The exit word needs at least {SHORTEST_EXIT_WORD} characters.")
        return word

    detail = "It covers the screen for visitors. To leave it, press Escape and type the word that you choose here."
    form = SecretForm(Secret("Exit word", checked), lambda word, _: word)
    FormQuestion(parent, "Start the exhibit", detail, "Start", form, then).open()


class State(Enum):
    INVITING = auto()
    FILMING = auto()
    PLAYING = auto()
    """The visitor's own story."""


class Exhibit(Cover):
    finished = Signal()

    def __init__(self, settings: Callable[[], Settings], exit_word: str) -> None:
        super().__init__("Reguise exhibit")
        self._settings, self._exit_word = settings, exit_word
        self.state, self._sample = State.INVITING, 0
        self._steps: list[Step] = []
        """Those still to be shown."""
        self.title, self.story = Label(role="display", centred=True), Label(centred=True, wrap=True)
        self.note = Label(role="muted", centred=True, wrap=True)
        self.strip, self.preview, self._pages = Strip("This step"), Preview(), QStackedWidget()
        for page in (self.strip, holder(row(STRETCH, (self.preview, 2), STRETCH))):
            self._pages.addWidget(page)
        self._go, self._wipe = Button("", self._proceed, "primary"), Button("Wipe me now", self._end_visit)
        for button in (self._go, self._wipe):
            button.setObjectName("invitation")
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._word = Entry("Exit word", "Exit word", secret=True)
        self._word.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._word.returnPressed.connect(self._try_word)
        self._word.hide()
        buttons = row(STRETCH, self._wipe, self._go, STRETCH, gap=16)
        word = row(STRETCH, self._word, STRETCH)
        stage = LargeType(
            column(self.title, (self._pages, 1), self.story, buttons, word, self.note, margin=28), self.story
        )
        self.setLayout(layout := column(stage))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.samples = Job(self, self._play, lambda error: self.note.setText(str(error)))
        self.visit = Job(self, lambda _: self._end_visit(), self._visit_failed)
        self.visit.reported.connect(self._hear)
        self.clock = QTimer(self, singleShot=True)
        self.clock.timeout.connect(self._advance)
        self._word_clock = QTimer(self, singleShot=True, interval=FILMING_MILLISECONDS)
        self._word_clock.timeout.connect(lambda: self._ask_word(False))
        self._invite()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._end_visit()
            self._ask_word(self._word.isHidden())
        elif event.key() in _GO_KEYS and not event.isAutoRepeat() and self._word.isHidden():
            self._proceed()

    def _enter(self, state: State, title: str, story: str, note: str) -> None:
        self.state, self._steps = state, []
        self.samples.abandon()
        self.clock.stop()
        self.strip.show_pictures()
        self._pages.setCurrentIndex(int(state is State.FILMING))
        self._go.relabel("Try it with my face" if state is State.INVITING else "Next")
        self._go.setVisible(state is not State.FILMING)
        self._wipe.setVisible(state is not State.INVITING)
        for label, text in ((self.title, title), (self.story, story), (self.note, note)):
            label.setText(text)

    def _invite(self, title: str = _INVITATION, story: str = "") -> None:
        """A `story` stays a while, before the samples go on."""
        self._enter(State.INVITING, title, story, _PROMISE)
        announce(self, f"{title} {story}")
        self.clock.start(STEP_MILLISECONDS // 2 if story else 0)

    def _proceed(self) -> None:
        if self.state is State.PLAYING:
            self._advance()
        elif self.state is State.INVITING:
            self._ask_word(False)
            self._film()

    def _film(self) -> None:
        show_frame, settings = self.preview.show_frame, self._settings

        def work(task: Task) -> None:
            host_visitor(Live(show_frame, task.report, task.cancel), settings(), task.report)

        self._enter(State.FILMING, "Look at the camera", "", "Nothing is saved.")
        self.preview.start()
        self.clock.start(FILMING_MILLISECONDS)
        self.visit.start(work)

    def _hear(self, news: Guidance | list[Step]) -> None:
        if isinstance(news, list):
            self.preview.stop()
            self._enter(State.PLAYING, "", "", "Step away, and your face is wiped.")
            self._play(news)
        else:
            self.preview.guide(news)

    def _play(self, steps: list[Step]) -> None:
        self._steps = steps
        self._advance()

    def _advance(self) -> None:
        if self._steps:
            step = self._steps.pop(0)
            self.strip.show_pictures(step.pictures, step.links)
            self.story.setText(step.story)
            if self.state is State.PLAYING:
                self.title.setText(step.title)
                announce(self, f"{step.title}. {step.story}")
            self.clock.start(STEP_MILLISECONDS)
        elif self.state is State.INVITING:
            person, self._sample = self._sample, self._sample + 1
            self.title.setText(_INVITATION)
            self.samples.start(lambda _: sample_story(person))
        else:
            self._end_visit("That took too long. Try again." if self.state is State.FILMING else "")

    def _visit_failed(self, error: ReguiseError) -> None:
        self._end_visit(str(error))

    def _end_visit(self, why: str = "") -> None:
        if self.state is not State.INVITING:
            self.visit.abandon()
            self.preview.stop()
            self._steps.clear()
            self._invite("Your face is wiped.", why or "Thank you. Nothing was saved.")
            gc.collect()  # The main window puts off full collections.

    def _ask_word(self, ask: bool) -> None:
        self._word.setVisible(ask)
        (self._word if ask else self).setFocus()
        self._word.take()
        self._word_clock.start()

    def _try_word(self) -> None:
        right = hmac.compare_digest(self._word.take().encode(), self._exit_word.encode())
        QTimer.singleShot(0, self, lambda: self._ask_word(False))
        if right:
            self.clock.stop()
            self._step_aside()
            self.finished.emit()
