"""For an audience: one person goes from the camera or microphone to a score, and a thief tries to get them back."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSlider, QStackedWidget, QWidget

from reguise.engines.catalogue import ENGINES, Modality, default_engine
from reguise.engines.live import Live
from reguise.errors import ReguiseError
from reguise.lab.demonstration import Demonstration, Scene, Turn
from reguise.settings import Settings
from reguise_desktop.capture.gauge import Gauge
from reguise_desktop.capture.live import LiveView
from reguise_desktop.jobs import Job, Task
from reguise_desktop.lab.strip import Strip
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Choice, Segments, Switch
from reguise_desktop.widgets.layout import STRETCH, Card, column, holder, row
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.text import Label, announce, restyle

TURNS = {
    Turn.RIGHT_KEY: "Right key",
    Turn.WRONG_KEY: "Wrong key",
    Turn.STOLEN_KEY: "Stolen key",
    Turn.REISSUE: "Reissue",
}
_SETTLE_MS = 80


class DemonstrationPanel(QStackedWidget):
    def __init__(self, settings: Callable[[], Settings]) -> None:
        super().__init__()
        self.state: Demonstration | None = None
        self.scene: Scene | None = None
        self._settings = settings
        self._sample, self._theft_is_stale = 0, True
        self._volunteer: Demonstration | None = None
        """Their enrolment, which outlasts an attempt that fails."""
        self.banner = Banner()
        self.loading = Job(self, self._adopt, self.banner.fail)
        self.showing = Job(self, self._present, self.banner.fail)
        self.stealing = Job(self, lambda pictures: self.theft.present(pictures), self.banner.fail)
        self.enrolling, self.attempting = Job(self, self._enrolled, self._lost), Job(self, self._attempted, self._lost)
        self._main, self._filming = self._lay_out_main(), self._lay_out_filming()
        self.addWidget(self._main)
        self.addWidget(self._filming)
        self._offer_engines()
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._refresh)
        self.modality.changed.connect(self._offer_engines)
        self.modality.changed.connect(self._load)
        self.engine.currentIndexChanged.connect(self._load)
        self.slider.valueChanged.connect(self._slid)
        self.translation.toggled.connect(self._refresh)
        for turn, button in self.turns.buttons.items():
            button.clicked.connect(lambda _=False, turn=turn: self.take(Turn(turn)))

    def _lay_out_main(self) -> QWidget:
        self.modality = Segments("Face or voice", {each.value: each.title() for each in Modality}, icons=True)
        self.engine = Choice("Engine")
        self.again = Button("Try again", self._attempt, icon="verify")
        self.again.hide()
        self.volunteer = Button("Volunteer", self._enroll, icon="add-person")
        sample = Button("Next sample", self._next_sample, icon="people")
        self.steps, self.theft = Strip("From capture to template", arrows=True), Strip("What a thief sees")
        self.verdict, self.gauge = Label(role="title", centred=True), Gauge()
        self.story = Label(role="muted", wrap=True)
        self.turns = Segments("Attempt", {turn.value: text for turn, text in TURNS.items()})
        self.slider, self._size, self.translation = QSlider(Qt.Orientation.Horizontal), Label(), Switch("Translation")
        self.slider.setAccessibleName("M, the dimensions after projection")
        self._size.setMinimumWidth(self.fontMetrics().horizontalAdvance("M = 000"))
        self.translation.setChecked(True)
        score = column(STRETCH, self.verdict, self.gauge, STRETCH, gap=2)
        attempt = Card((row((self.steps, 7), (score, 3), gap=0), 1), self.story, gap=6, margin=12)
        caution = "Each fresh key leaks more, but a reissued one does not. Attacks shows a cleverer thief."
        about = column(
            STRETCH,
            Label("What a thief sees", "heading", wrap=True),
            Label(caution, "small", wrap=True),
            STRETCH,
            gap=4,
        )
        thief = Card(row((about, 2), (self.theft, 8)), margin=12)
        self._controls = holder(
            row(self.turns, 8, self._size, (self.slider, 1), 8, Label("Translation"), self.translation)
        )
        top = row(self.modality, self.engine, STRETCH, self.again, sample, self.volunteer)
        return holder(column(top, self.banner, (attempt, 11), self._controls, (thief, 10), gap=10))

    def _lay_out_filming(self) -> QWidget:
        self.view, self._asking = LiveView(), Label(role="heading", wrap=True)
        for job in (self.enrolling, self.attempting):
            job.reported.connect(self.view.guide)
        self.cancel = Button("Cancel", self._stop_filming)
        promise = Label("Nothing is saved. The volunteer is forgotten when you leave the Lab.", "muted", wrap=True)
        return holder(column(row((column(self._asking, promise, gap=2), 1), self.cancel), (self.view, 1)))

    def showEvent(self, event: QShowEvent) -> None:
        if self.state is None and not self.loading.running:
            self._load()

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop_filming()

    def take(self, turn: Turn) -> None:
        if self.state:
            self.banner.hide()
            self.state = self.state.taking(turn)
            self._show(self.state)

    def forget_volunteer(self) -> None:
        self._stop_filming()
        if self._volunteer:
            self._clear()

    def _clear(self) -> None:
        self.showing.abandon()
        self.stealing.abandon()
        self.state, self.scene, self._volunteer = None, None, None
        for strip in (self.steps, self.theft):
            strip.present([])
        for part in (self.again, self.gauge, self.banner):
            part.hide()
        self.verdict.clear()
        self.story.clear()
        self._controls.setEnabled(False)
        self.volunteer.setEnabled(False)

    def _offer_engines(self) -> None:
        """The paper's face engine comes first, because what a thief gets from it can be seen."""
        modality = Modality(self.modality.value)
        names = {name: name for name, each in ENGINES.items() if each.modality is modality and each.installed}
        with QSignalBlocker(self.engine):
            self.engine.offer(names, "face-pixels" if modality is Modality.FACE else default_engine(modality))

    def _next_sample(self) -> None:
        self._sample += 1
        self._load()

    def _load(self) -> None:
        self._clear()
        self.story.setText("Loading…")
        name, person = self.engine.currentData(), self._sample
        self.loading.start(lambda _: Demonstration.of_sample(name, person))

    def _adopt(self, state: Demonstration) -> None:
        self.state = state
        with QSignalBlocker(self.slider):
            self.slider.setRange(state.sizes[0], state.sizes[-1])
            self.slider.setValue(state.m)
        self._controls.setEnabled(True)
        self.volunteer.setEnabled(True)
        self._size.setText(f"M = {state.m}")
        self._refresh()

    def _slid(self, m: int) -> None:
        self._size.setText(f"M = {m}")
        self._settle.start()

    def _refresh(self) -> None:
        if self.state:
            self.state = state = replace(self.state, m=self.slider.value(), translated=self.translation.isChecked())
            self.stealing.abandon()
            self._theft_is_stale = True
            self._show(state)

    def _show(self, state: Demonstration) -> None:
        self.turns.choose(state.turn)
        self.showing.start(lambda _: state.scene())

    def _present(self, scene: Scene) -> None:
        self.scene = scene
        self.steps.present(scene.steps)
        self.verdict.setText("Accepted" if scene.accepted else "Rejected")
        restyle(self.verdict, tone=Tone.GOOD if scene.accepted else Tone.BAD)
        self.gauge.show_score(scene.score, scene.threshold)
        self.story.setText(scene.story)
        announce(self, f"{self.verdict.text()}. {scene.story}")
        # After the score and not beside it, so that the verdict does not wait for the thief.
        if self._theft_is_stale and (state := self.state):
            self._theft_is_stale = False
            self.stealing.start(lambda _: state.theft())

    def _enroll(self) -> None:
        if self.state:
            self._film(self.enrolling, Demonstration.with_volunteer, self.state)

    def _attempt(self) -> None:
        if self._volunteer:
            self._film(self.attempting, Demonstration.with_attempt, replace(self._volunteer, m=self.slider.value()))

    def _film(
        self, job: Job, capture: Callable[[Demonstration, Live, Settings], Demonstration], start: Demonstration
    ) -> None:
        def work(task: Task) -> Demonstration:
            return capture(start, Live(self.view.preview.show_frame, task.report, task.cancel), self._settings())

        self.banner.hide()
        self._asking.setText("First, the enrolment" if job is self.enrolling else "Now an attempt")
        self.view.start(start.engine.modality, enrolling=job is self.enrolling)
        self.setCurrentWidget(self._filming)
        self.cancel.setFocus()
        job.start(work)

    def _enrolled(self, state: Demonstration) -> None:
        self._volunteer = state
        self.again.show()
        self._attempt()

    def _attempted(self, state: Demonstration) -> None:
        self._stop_filming()
        self._adopt(state)

    def _lost(self, error: ReguiseError) -> None:
        self._stop_filming()
        self.volunteer.setFocus()
        self.banner.fail(error)

    def _stop_filming(self) -> None:
        self.enrolling.abandon()
        self.attempting.abandon()
        self.view.stop()
        self.setCurrentWidget(self._main)
