"""The main window. It shows at once, and opens the station afterwards."""

from __future__ import annotations

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QDialog, QMenu, QScrollArea, QStackedWidget, QWidget

from reguise.errors import Cause, ReguiseError
from reguise.frontend import Settings
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.jobs import Job, in_turns
from reguise_desktop.shell.routes import ROUTES, START
from reguise_desktop.shell.sidebar import Sidebar
from reguise_desktop.start.entrance import Entrance
from reguise_desktop.start.sample import SampleStation
from reguise_desktop.theme import Tone, theme
from reguise_desktop.widgets.layout import Screen, column, order_tabs, row
from reguise_desktop.widgets.notices import Banner, Placeholder
from reguise_desktop.widgets.secrets import Gate
from reguise_desktop.wording import Remedy, worded

if TYPE_CHECKING:
    from reguise.frontend import Kiosk
    from reguise_desktop.kiosk.window import KioskWindow

IDLE_MINUTES = BACKUP_CHECK_MINUTES = 10
SMALLEST, SMALLEST_UPRIGHT = QSize(1000, 520), QSize(700, 900)
"""What a title bar and a panel leave of a 1024x600 display, and room to spare on 1080x1920 at 150%."""
_USUAL, _FRAME = QSize(1200, 760), QSize(16, 48)
_NEVER = 1 << 30
_INPUT = (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.Wheel, QEvent.Type.TouchBegin)


class Window(QWidget):
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.context: Context | None = None
        self.kiosk: KioskWindow | None = None
        self.route = START
        self._own: Context | None = None
        """The real station, also while the sample one is in front."""
        self._screens: dict[str, Screen] = {}
        self.sidebar, self.entrance, self.sample = Sidebar(), Entrance(), SampleStation()
        self.gate = Gate(
            "lock",
            "For the operator",
            "Type the operator passphrase to manage this station. If it is forgotten, “reguise passphrase” resets it.",
            "Operator passphrase",
            lambda typed, _: self._station_context().station.require_operator(typed, "To manage the station."),
        )
        self._waiting = Placeholder("activity", "")
        self._notice = Banner(closable=True)
        self._stack = QStackedWidget()
        for page in (self.entrance, self.gate, self.sample, self._waiting):
            self._stack.addWidget(page)
        self._import = Job(self, self._build, self._cannot_build)
        self._guard_check = Job(self, self._guard_checked, lambda _: self.lock())
        self.idle = QTimer(self, interval=IDLE_MINUTES * 60_000, timerType=Qt.TimerType.VeryCoarseTimer)
        self._backing_up = Job(self, self._backed_up)
        self._backup_clock = QTimer(self, interval=BACKUP_CHECK_MINUTES * 60_000)
        self._connect()
        self._box = row(self.sidebar, (column(self._notice, (self._stack, 1), gap=0), 1), gap=0)
        self.setLayout(self._box)
        theme().style(self)
        self.setWindowTitle("Reguise")
        self.setMinimumSize(SMALLEST.boundedTo(SMALLEST_UPRIGHT))
        self.sidebar.mark(START)
        # PySide loads many of its types when it first wraps a widget that Qt made, which would stall an open window.
        QScrollArea().viewport()
        # A full collection stops every thread, for 0.1 s with 10,000 people, so it waits until nobody is at the window.
        gc.set_threshold(*gc.get_threshold()[:2], _NEVER)

    def _connect(self) -> None:
        self.sidebar.chosen.connect(lambda name: self.context.go(name) if self.context else self.go(name))
        self.sidebar.lock.clicked.connect(self.lock)
        self.sidebar.leave_sample.clicked.connect(self._leave_sample)
        self.entrance.opened.connect(self._opened)
        self.entrance.sample_wanted.connect(self._try_sample)
        self.sample.ready.connect(self._use)
        self.sample.given_up.connect(self._leave_sample)
        self.gate.form.job.succeeded.connect(lambda _: self._station_context().guard(unlocked=True))
        self.idle.timeout.connect(self._lock_if_guarded)
        self.idle.timeout.connect(lambda: gc.collect())
        self._backup_clock.timeout.connect(self._back_up_if_due)

    @property
    def front(self) -> QWidget | None:
        return self._stack.currentWidget()

    def go(self, name: str) -> None:
        self.route = name
        self.sidebar.mark(name)
        self._import.abandon()
        self.sample.abandon()
        if self.context:
            self.context.refresh()
        if name == START:
            self._show(self.entrance)
        elif ROUTES[name].guarded and self.context and not self.context.operator:
            self._show(self.gate)
        elif name in self._screens and self._screens[name].ready:
            self._show(self._screens[name])
        else:
            self._waiting.icon.hide()
            self._waiting.show_message("activity", Tone.MUTED, "", "Opening the lab…" if name == "lab" else "")
            self._show(self._waiting)
            if name not in self._screens:
                self._import.start(lambda _: ROUTES[name].load())

    def can_open(self, remedy: Remedy) -> bool:
        there = isinstance(self.front, Screen) and (self.route, self.front.tab) == (remedy.route, remedy.tab)
        return self.context is not None and not there

    def open_remedy(self, remedy: Remedy) -> None:
        self._station_context().go(remedy.route, ScreenRequest(tab=remedy.tab))

    def show_bug(self, error: ReguiseError) -> None:
        self._notice.fail(error)

    def lock(self) -> None:
        """Whatever the operator left open goes too: a question that awaits its answer, a typed PIN, a score."""
        for dialog in self.findChildren(QDialog):
            dialog.done(QDialog.DialogCode.Rejected)
        for menu in self.findChildren(QMenu):
            menu.close()
        self._station_context().guard(unlocked=False)

    def show_fitted(self) -> None:
        room = self.screen().availableSize() - _FRAME
        upright = room.width() < SMALLEST.width() and room.height() > room.width()
        self.setMinimumSize(SMALLEST_UPRIGHT.boundedTo(room) if upright else SMALLEST)
        self.resize(room if upright else _USUAL.boundedTo(room))
        if upright or self.height() < _USUAL.height():  # Only the window manager knows how much its frame takes.
            self.showMaximized()
        else:
            self.show()

    def come_forward(self) -> None:
        if self.kiosk is None:
            self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
            self.show()
            self.raise_()
            self.activateWindow()

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self)
        self.idle.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        narrow = self.width() < SMALLEST.width()
        direction = QBoxLayout.Direction.TopToBottom if narrow else QBoxLayout.Direction.LeftToRight
        if direction != self._box.direction():
            self._box.setDirection(direction)
            self.sidebar.arrange(across=narrow)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT:
            self.idle.start()
        return False

    def focusNextPrevChild(self, next: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(next)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._show(self._waiting)
        self.sample.discard()
        self.closed.emit()

    def _station_context(self) -> Context:
        assert self.context
        return self.context

    def _settings(self) -> Settings:
        """For the lab, which outlives any one station and uses its devices."""
        return self._own.station.settings() if self._own else Settings()

    def _is_operator(self) -> bool:
        """This asks the real station, since anyone may open the sample one."""
        return self._own is None or self._own.operator

    def _show(self, page: QWidget) -> None:
        before = self.front
        if page is not before and isinstance(before, Screen):
            before.left()
        self.gate.form.reset()
        self._stack.setCurrentWidget(page)
        if page is not before:
            page.setFocus()
        if isinstance(page, Screen) and (page is not before or (self.context and self.context.request)):
            page.entered()

    def _build(self, make: Callable[..., Screen]) -> None:
        screen = make(self._settings, self._is_operator) if self.route == "lab" else make(self.context)
        self._screens[self.route] = screen

        def show() -> None:
            screen.ready = True
            if self.front is self._waiting and self._screens.get(self.route) is screen:
                self._show(screen)

        in_turns(screen, lambda: self._stack.addWidget(screen), *screen.preparations(), show)

    def _cannot_build(self, error: ReguiseError) -> None:
        self._waiting.icon.show()
        self._waiting.show_message("bad", Tone.BAD, "This screen cannot be opened", worded(error.cause))

    def _opened(self, context: Context) -> None:
        self._own = context
        self._backup_clock.start()
        self._back_up_if_due()
        self._wire(context)
        if self.context is None and self.front is not self.sample:
            self._switch(context, stay=self.route != START)

    def _back_up_if_due(self) -> None:
        if own := self._own:
            self._backing_up.start_in_turn(lambda _: own.station.back_up_if_due())

    def _backed_up(self, problem: Cause | None) -> None:
        if problem and self._is_operator():
            self._notice.show_causes(Tone.WARNING, "", problem)

    def _use(self, sample: Context) -> None:
        self._wire(sample)
        self._switch(sample)

    def _wire(self, context: Context) -> None:
        context.route_wanted.connect(self.go)
        context.sample_wanted.connect(self._try_sample)
        context.kiosk_wanted.connect(self._start_kiosk)
        context.guard_changed.connect(self._guard_changed)
        context.settings_read.connect(self._list_screens)

    def _switch(self, context: Context | None, *, stay: bool = False) -> None:
        if not (stay and self.route == "lab"):
            self._show(self._waiting)
        for name in self._screens.keys() - {"lab"}:
            self._screens.pop(name).deleteLater()
        self.context = context
        self.sidebar.follow(context)
        self.go(self.route if stay else START if context is None else context.home if context.operator else "verify")

    def _list_screens(self) -> None:
        self.sidebar.follow(self.context)

    def _guard_changed(self) -> None:
        self._list_screens()
        self.go(self.route)

    def _lock_if_guarded(self) -> None:
        """The station is asked, since the command line may have set a passphrase meanwhile."""
        if self.kiosk is None and (context := self._own or self.context) and (context.operator or self._in_sample):
            self._guard_check.start(lambda _: context.station.has_operator_passphrase())

    @property
    def _in_sample(self) -> bool:
        return self.context is not None and self.context.sample

    def _guard_checked(self, guarded: bool) -> None:
        """The sample station's settings can run any command, so a guarded station does not leave it open."""
        if guarded:
            if self._own and self._in_sample:
                self._leave_sample(stay=True)  # A lesson in the Lab goes on.
            self.lock()

    def _try_sample(self) -> None:
        self._show(self.sample)
        self.sample.make()

    def _leave_sample(self, *, stay: bool = False) -> None:
        if self._own and self._own.guarded and self.context is not self._own:
            self._own.guard(unlocked=False)
        self._switch(self._own, stay=stay)
        self.sample.discard()

    def _start_kiosk(self, kiosk: Kiosk) -> None:
        from reguise_desktop.kiosk.window import KioskWindow

        self.kiosk = KioskWindow(self._station_context().station, kiosk)
        self.kiosk.finished.connect(self._kiosk_finished)
        self.kiosk.cover_screen()
        self.lock()
        self.hide()

    def _kiosk_finished(self) -> None:
        assert self.kiosk
        self.kiosk.deleteLater()
        self.kiosk = None
        self._station_context().guard(unlocked=True)  # The way out of the kiosk is the operator passphrase.
        self.come_forward()
