"""One person goes from a capture to a score, under any key, and a thief tries to get them back."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from reguise.lab import Demonstration, Protection, Scene, Turn, theft
from reguise_desktop.jobs import Job
from reguise_desktop.lab.cast import Cast, CastBar
from reguise_desktop.lab.controls import SizeSlider
from reguise_desktop.lab.scene import Strip, VerdictView
from reguise_desktop.widgets.controls import Button, Choice, Segments
from reguise_desktop.widgets.layout import STRETCH, Card, column, holder, row
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.text import Label, announce

TURNS = {
    Turn.RIGHT_KEY: "Right key",
    Turn.WRONG_KEY: "Wrong key",
    Turn.STOLEN_KEY: "Stolen key",
    Turn.REISSUE: "Reissue",
}
PROTECTIONS = {
    Protection.PROJECTED: "R alone",
    Protection.TRANSLATED: "R and d",
    Protection.WRAPPED: "R, d, wrap",
}


class DemonstrationPanel(QWidget):
    def __init__(self, cast: Cast, present: Callable[[], object], exhibit: Callable[[], object]) -> None:
        super().__init__()
        self._cast = cast
        self.state: Demonstration | None = None
        self.scene: Scene | None = None
        self._theft_is_stale = True
        self.banner, self.bar = Banner(), CastBar(cast)
        self.showing = Job(self, self._show_scene, self.banner.fail)
        self.stealing = Job(self, self._show_theft, self.banner.fail)
        self.steps, self.theft, self.verdict = Strip("The two templates"), Strip("What a thief sees"), VerdictView()
        self.story, self._caution = Label(wrap=True), Label(role="small", wrap=True)
        self.turns = Segments("Attempt", {turn.value: text for turn, text in TURNS.items()})
        self.protection, self.m = Choice("Protection"), SizeSlider()
        self.protection.offer({each.value: text for each, text in PROTECTIONS.items()}, Protection.WRAPPED.value)
        attempt = Card(
            (row((self.steps, 7), (column(STRETCH, self.verdict, STRETCH), 3)), 1), self.story, gap=6, margin=12
        )
        about = column(STRETCH, Label("What a thief sees", "heading", wrap=True), self._caution, STRETCH, gap=4)
        thief = Card(row((about, 3), (self.theft, 8)), margin=12)
        self._controls = holder(row(self.turns, 8, (self.m, 1), 8, self.protection))
        top = row((self.bar, 1), Button("Exhibit", exhibit), Button("Present", present, "primary", "play"), gap=6)
        self.setLayout(column(top, self.banner, (attempt, 11), self._controls, (thief, 10), gap=10))
        self._controls.setEnabled(False)
        cast.changed.connect(self._recast)
        cast.failed.connect(self.banner.fail)
        self.m.settled.connect(self._refresh)
        self.protection.currentIndexChanged.connect(self._refresh)
        for turn, button in self.turns.buttons.items():
            button.clicked.connect(lambda _=False, turn=turn: self.take(Turn(turn)))

    def showEvent(self, event: QShowEvent) -> None:
        self._cast.begin()
        self.story.setText(self.story.text() or "Loading…")

    def take(self, turn: Turn) -> None:
        if self.state:
            self.banner.hide()
            self.state = self.state.taking(turn)
            self._show(self.state)

    def _recast(self) -> None:
        before, self.state = self.state, self._cast.staged
        self.banner.hide()
        self._controls.setEnabled(self.state is not None)
        self.theft.show_pictures()
        if self.state is None:
            self.showing.abandon()
            self.stealing.abandon()
            self.scene = None
            self.steps.show_pictures()
            self.verdict.show_verdict(None)
            self.story.clear()
            return
        same_engine = before is not None and before.engine is self.state.engine
        self.m.offer(self.m.value if same_engine else self.state.m, self.state.sizes[-1])
        self.state = replace(self.state, turn=Turn(self.turns.value))
        self._refresh()

    def _refresh(self) -> None:
        if self.state:
            chosen = replace(self.state, m=self.m.value, protection=Protection(self.protection.currentData()))
            # Taken again, since what a reissue changes depends on the protection.
            self.state = chosen.taking(Turn.REISSUE) if chosen.turn is Turn.REISSUE else chosen
            self.stealing.abandon()
            self._theft_is_stale = True
            self._show(self.state)

    def _show(self, state: Demonstration) -> None:
        self.turns.choose(state.turn)
        self.showing.start(lambda _: state.scene())

    def _show_scene(self, scene: Scene) -> None:
        self.scene = scene
        self.steps.show_pictures(scene.pictures, scene.links)
        self.verdict.show_verdict(scene.verdict)
        self.story.setText(scene.story)
        announce(self, f"{self.verdict.headline.text()}. {scene.story}")
        # After the score and not beside it, so that the verdict does not wait for the thief.
        if self._theft_is_stale and (state := self.state):
            self._theft_is_stale = False
            self.stealing.start(lambda _: theft(state))

    def _show_theft(self, scene: Scene) -> None:
        self.theft.show_pictures(scene.pictures)
        self._caution.setText(scene.story)
