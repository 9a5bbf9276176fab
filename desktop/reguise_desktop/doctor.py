"""Doctor: what works, what does not, and the button that leads to mending it."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices

from reguise.frontend import Check, Health, Station, counted, examine, log_file
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import confirm
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, Screen, add, clear, column, row, rule, scrolling
from reguise_desktop.widgets.notices import TONE_ICONS, Banner, Progress, RemedyButton
from reguise_desktop.widgets.text import Label
from reguise_desktop.wording import Remedy, worded

_TONES = {Health.OK: Tone.GOOD, Health.MISSING: Tone.WARNING, Health.BROKEN: Tone.BAD}
_WORDS = {Health.OK: "works", Health.MISSING: "is missing", Health.BROKEN: "is broken"}


class DoctorScreen(Screen):
    def __init__(self, context: Context | None) -> None:
        super().__init__("Doctor")
        self._context = context
        self.checks: list[Check] = []
        self._offered: set[Remedy | None] = set()
        self.banner, self._list = Banner(), column(gap=8)
        self.job = Job(self, self._finished, self.banner.fail)
        self._moving = Job(self, lambda _: self.entered(), self.banner.fail)
        self.job.reported.connect(self._add)
        log = Button("Show the log", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log_file())), "quiet")
        add(self.header, log, again := Button("Check again", self.entered, icon="reissue"))
        self.setFocusProxy(again)
        area = scrolling(column(self._list, STRETCH, margin=14))
        area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        area.setAccessibleName("Checks")
        add(self.body, Progress(self.job, "Checking…"), self.banner, (Card(area, margin=0), 1))

    def entered(self) -> None:
        self.checks.clear()
        self._offered.clear()
        clear(self._list)
        self.banner.hide()
        self.job.start(self._examine)

    def left(self) -> None:
        self.job.abandon()

    def _examine(self, task: Task) -> None:
        context = self._context
        for check in examine((lambda: context.station) if context else Station):
            task.report(check)
            task.stop_if_cancelled()

    def _add(self, check: Check) -> None:
        tone = _TONES[check.health]
        subject = Label(check.subject, "strong")
        detail = Label(worded(*check.causes) or check.detail, "muted", wrap=True)
        subject.setAccessibleName(f"{check.subject} {_WORDS[check.health]}")
        subject.setFixedWidth(self.fontMetrics().horizontalAdvance("n") * 20)
        detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        line = row(Icon(TONE_ICONS[tone], tone), subject, (detail, 1), remedy := RemedyButton(), gap=10)
        add(self._list, *([rule()] if self.checks else []), line)
        remedy.offer(*(cause.code for cause in check.causes))
        if remedy.remedy in self._offered:
            remedy.hide()
        if self._context and any(cause.code == "station-moved" for cause in check.causes):
            line.addWidget(Button("It was moved…", self._ask_if_moved))
        self._offered.add(remedy.remedy)
        self.checks.append(check)

    def _ask_if_moved(self) -> None:
        assert self._context
        station, title = self._context.station, "Is this the only copy of the station?"
        detail = "If this is a copy, going on can make the original unopenable."
        confirm(self, title, detail, "It is", lambda: self._moving.start(lambda _: station.confirm_move()))

    def _finished(self, _: None) -> None:
        broken, missing = (sum(check.health is h for check in self.checks) for h in (Health.BROKEN, Health.MISSING))
        if broken:
            self.banner.show_message(Tone.BAD, f"{counted(broken, 'thing needs', 'things need')} mending")
        elif missing:
            self.banner.show_message(
                Tone.WARNING, f"Nothing is broken, but {counted(missing, 'thing is', 'things are')} missing"
            )
        else:
            self.banner.show_message(Tone.GOOD, "Everything works")
