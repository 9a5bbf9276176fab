"""Telling how things stand: a banner, the progress of a job, a figure, and a place with nothing in it."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QWidget

from reguise.errors import Cancelled, Cause, ReguiseError
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, Item, centred, column, row
from reguise_desktop.widgets.text import Label, announce, restyle
from reguise_desktop.wording import REMEDIES, Remedy, worded

TONE_ICONS = {Tone.GOOD: "good", Tone.WARNING: "warning", Tone.BAD: "bad", Tone.ACCENT: "info", Tone.MUTED: "info"}
_STEPS = 1000


@runtime_checkable
class Navigator(Protocol):
    """A window that has the screens to which remedies lead."""

    def can_open(self, remedy: Remedy) -> bool: ...

    def open_remedy(self, remedy: Remedy) -> None: ...


class RemedyButton(Button):
    """Opens the screen on which a fault is mended. Hidden unless its window has such a screen."""

    def __init__(self) -> None:
        super().__init__("")
        self.remedy: Remedy | None = None
        self.clicked.connect(self._open)
        self.hide()

    def offer(self, *codes: str | None) -> None:
        window = self.window()
        known = (REMEDIES[code] for code in codes if code in REMEDIES)
        self.remedy = next((each for each in known if isinstance(window, Navigator) and window.can_open(each)), None)
        self.relabel(self.remedy.button if self.remedy else "")
        self.setVisible(self.remedy is not None)

    def _open(self) -> None:
        if self.remedy and isinstance(window := self.window(), Navigator):
            window.open_remedy(self.remedy)


class Banner(QFrame):
    """An outcome in words, colour and icon. Hidden until it has one."""

    def __init__(self, *buttons: Button, closable: bool = False) -> None:
        super().__init__()
        buttons += (Button("Close", self.hide, "link"),) if closable else ()
        self.setProperty("role", "banner")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.title, self.detail = Label(role="strong", wrap=True), Label(wrap=True)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._icon, self._remedy = Icon("info"), RemedyButton()
        words = column(self.title, self.detail, gap=2)
        self.setLayout(layout := row(self._icon, (words, 1), self._remedy, *buttons, gap=10))
        layout.setContentsMargins(12, 10, 12, 10)
        self.hide()

    @property
    def text(self) -> str:
        """What it says, or nothing while it is hidden."""
        return "" if self.isHidden() else f"{self.title.text()} {self.detail.text()}".strip()

    def show_message(self, tone: Tone, title: str, detail: str = "", icon: str = "") -> None:
        self._icon.change(icon or TONE_ICONS[tone], tone)
        self.title.say(title)
        self.detail.say(detail)
        self._remedy.offer()
        restyle(self, tone=tone)
        restyle(self.title, tone=tone)
        self.show()
        announce(self, self.text)

    def show_causes(self, tone: Tone, title: str, *causes: Cause) -> None:
        """With their advice, and a button where one helps."""
        self.show_message(tone, title, worded(*causes))
        self._remedy.offer(*(cause.code for cause in causes))

    def fail(self, error: ReguiseError) -> None:
        """For `Job.failed`."""
        self.show_causes(Tone.MUTED if isinstance(error, Cancelled) else Tone.BAD, "", error.cause)


class Bar(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTextVisible(False)
        self.advance(0)

    def advance(self, done: float | None) -> None:
        """None means that there is no telling."""
        self.setRange(0, 0 if done is None else _STEPS)
        self.setValue(round(_STEPS * (done or 0)))

    def show_busy(self, busy: bool) -> None:
        """For `Job.busy`."""
        self.advance(None if busy else 0)
        self.setVisible(busy)


class StepMarks(QWidget):
    """The names of some steps, each under a bar that fills when it is reached."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._marks = {name: (Bar(f"Step {n}: {name}"), Label(name, "small")) for n, name in enumerate(names, 1)}
        self.setLayout(row(*((column(*mark, gap=5), 1) for mark in self._marks.values()), gap=6))

    def mark(self, current: str) -> None:
        reached = True
        for name, (bar, label) in self._marks.items():
            bar.advance(reached)
            restyle(label, tone=Tone.ACCENT if name == current else "")
            reached &= name != current


class Progress(QWidget):
    """A job's bar and Cancel button, shown while it runs."""

    def __init__(self, job: Job, text: str = "") -> None:
        super().__init__()
        self.label, self.bar = Label(text, "muted", wrap=True), Bar("Progress")
        self.cancel = Button("Cancel", job.cancel)
        self.setLayout(row((column(self.label, self.bar, gap=6), 1), self.cancel, gap=12))
        job.progressed.connect(self.bar.advance)
        job.busy.connect(self.bar.show_busy)
        job.busy.connect(self.setVisible)
        self.hide()


class Figure(Card):
    """A large number over its caption."""

    def __init__(self, caption: str, role: str = "card") -> None:
        self.value, self.caption = Label("0", "large"), Label(caption, "small")
        super().__init__(self.value, self.caption, gap=0, margin=12, role=role)

    def show_value(self, value: str) -> None:
        self.value.setText(value)


class Placeholder(QWidget):
    """An icon, a title and a line in the middle of an empty place, with what can be done about it below."""

    def __init__(self, icon: str, title: str, detail: str = "", *below: Item, widest: int = 420) -> None:
        super().__init__()
        self.icon = Icon(icon, Tone.ACCENT, 64, disc=True)
        self.title = Label(title, "large", wrap=True, centred=True)
        self.detail = Label(detail, "muted", wrap=True, centred=True)
        parts = column(row(STRETCH, self.icon, STRETCH), 4, self.title, self.detail, 8, *below, gap=8)
        self.setLayout(centred(parts, widest))

    def show_message(self, icon: str, tone: Tone, title: str, detail: str = "") -> None:
        self.icon.change(icon, tone)
        self.title.setText(title)
        self.detail.say(detail)
        announce(self, f"{title} {detail}".strip())
