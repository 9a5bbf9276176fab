"""For a projector: the whole screen, large type, and one step at a time with its equation beside its picture."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from reguise.lab import SLIDES, Demonstration, Scene
from reguise_desktop.jobs import Job
from reguise_desktop.lab.cast import Cast, CastBar
from reguise_desktop.lab.classroom import ClassPanel
from reguise_desktop.lab.controls import SizeSlider
from reguise_desktop.lab.scene import LargeType, Strip, VerdictView
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, Card, column, holder, row
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.text import Label, announce

STEPS = len(SLIDES) + 1
"""The class comes last."""


class Presenter(QWidget):
    closed = Signal()

    def __init__(self, parent: QWidget, cast: Cast, classroom: Callable[[], ClassPanel]) -> None:
        """The last step moves the class's panel here. Once this is `closed`, put that panel, `borrowed`, back."""
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Reguise presenter")
        self._cast, self._classroom, self.step = cast, classroom, 0
        self.borrowed: ClassPanel | None = None
        self.state: Demonstration | None = None
        self.title, self._count = Label(role="display", wrap=True), Label(role="muted")
        self.strip, self.verdict, self.story = Strip("This step"), VerdictView(), Label(wrap=True)
        self.equation, self._source = Label(centred=True, wrap=True), Label(role="muted", centred=True, wrap=True)
        self.equation.setObjectName("equation")
        self.banner, self.m = Banner(), SizeSlider()
        self.job = Job(self, self._show_scene, self.banner.fail)
        self._back = Button("Back", lambda: self.go(-1), icon="left")
        self._next = Button("Next", lambda: self.go(1), "primary")
        self._again = Button("New key", self._new_key, icon="key")
        side = Card(STRETCH, self.equation, self._source, STRETCH, self.verdict, role="well")
        scene = column((row((self.strip, 13), (side, 7), gap=16), 1), self.story)
        self._pages = QStackedWidget()
        self._pages.addWidget(holder(column((scene, 1), row((CastBar(cast), 1), self._again, gap=6))))
        bottom = row(
            Button("Leave", self.close, "quiet"), 12, (self.m, 2), STRETCH, self._count, 6, self._back, self._next
        )
        self.setLayout(
            column(LargeType(column(self.title, self.banner, (self._pages, 1), bottom, margin=20), self.story))
        )
        keys = {"Right": 1, "PgDown": 1, "Space": 1, "Left": -1, "PgUp": -1}
        for key, by in keys.items():
            QShortcut(QKeySequence(key), self).activated.connect(lambda by=by: self.go(by))
        QShortcut(QKeySequence("Esc"), self).activated.connect(self.close)
        cast.changed.connect(self._recast)
        cast.failed.connect(self.banner.fail)
        self.m.settled.connect(self._resize)
        self.go(0)

    def go(self, by: int) -> None:
        if not 0 <= self.step + by < STEPS:
            return
        self.step += by
        on_slide = self.step < len(SLIDES)
        self._back.setEnabled(self.step > 0)
        self._next.setEnabled(self.step < STEPS - 1)
        self._count.setText(f"{self.step + 1} of {STEPS}")
        if not (on_slide or self.borrowed):
            self.borrowed = self._classroom()
            self._pages.addWidget(self.borrowed)
            self.borrowed.engine.picked.connect(self._follow_class)
        if self.borrowed and not on_slide:
            self.borrowed.use(self._cast.engine)
        self._pages.setCurrentIndex(0 if on_slide else 1)
        self.title.setText(SLIDES[self.step].title if on_slide else "Enrol the class")
        for control in (self.m, self._again):
            control.setVisible(on_slide and SLIDES[self.step].keyed)
        self.state = None
        self._recast()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.job.abandon()
        self.closed.emit()

    def _follow_class(self, engine: str) -> None:
        """The slides and the class use one engine."""
        self._cast.stage(engine)

    def _recast(self) -> None:
        """Someone new in a role keeps the M that was chosen for this step."""
        before, staged, self.state = self.state, self._cast.staged, None
        self.banner.hide()
        self.job.abandon()
        self._show_scene(Scene((), (), "Working…"))
        if staged and self.step < len(SLIDES):
            state = SLIDES[self.step].applied_to(staged)
            self._show(replace(state, m=before.m) if before and before.engine is staged.engine else state)

    def _resize(self) -> None:
        if self.state:
            self._show(replace(self.state, m=self.m.value))

    def _new_key(self) -> None:
        if self.state:
            self._show(self.state.rekeyed())

    def _show(self, state: Demonstration) -> None:
        self.state, slide = state, SLIDES[self.step]
        self.m.offer(state.m, state.sizes[-1])
        for label, text in zip((self.equation, self._source), slide.equation(state), strict=True):
            label.setText(text)
        self.job.start(lambda _: slide.scene(state))

    def _show_scene(self, scene: Scene) -> None:
        self.strip.show_pictures(scene.pictures, scene.links)
        self.verdict.show_verdict(scene.verdict)
        self.story.setText(scene.story)
        announce(self, f"{self.title.text()}. {self.verdict.headline.text()} {scene.story}")
