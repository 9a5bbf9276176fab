"""What the kiosk shows. It decides nothing."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from PySide6.QtWidgets import QStackedWidget, QWidget

from reguise.engines.base import Guidance
from reguise.engines.catalogue import Modality
from reguise_desktop.capture.live import LiveView
from reguise_desktop.kiosk.prompt import Prompt
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, add, centred, clear, column, holder, row
from reguise_desktop.widgets.text import Label, announce

Actions = Mapping[str, Callable[[], object]]
_LARGEST_VIEW = (880, 660)


class Notice(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.icon, self._buttons = Icon("lock", Tone.ACCENT, 120, disc=True), row(gap=12)
        self.title = Label(role="display", wrap=True, centred=True)
        self.detail = Label(role="lead", wrap=True, centred=True)
        words = column(row(STRETCH, self.icon, STRETCH), 8, self.title, self.detail, 12, self._buttons)
        self.setLayout(centred(words, 760))

    def tell(self, icon: str, tone: Tone, title: str, detail: str, actions: Actions) -> None:
        self.icon.change(icon, tone)
        self.title.setText(title)
        self.detail.say(detail)
        clear(self._buttons)
        buttons = [Button(text, act, "" if n else "primary") for n, (text, act) in enumerate(actions.items())]
        add(self._buttons, STRETCH, *buttons, STRETCH)
        for button in buttons:
            button.setMinimumWidth(170)
        self.setFocusProxy(buttons[0] if buttons else self.title)
        announce(self, f"{title}. {detail}")


class Pages(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.prompt, self.notice, self.view = Prompt(), Notice(), LiveView()
        self.heading, self._task = Label(role="title", wrap=True, centred=True), ""
        self.view.setMaximumSize(*_LARGEST_VIEW)
        stage = row(STRETCH, (self.view, 4), STRETCH)
        self.capture = holder(column(STRETCH, self.heading, (stage, 1000), STRETCH, gap=10))
        self._stack = QStackedWidget()
        for page in (self.prompt, self.capture, self.notice):
            self._stack.addWidget(page)
        self.back, self.operator = (
            Button("Start again", None, "quiet", "left"),
            Button("Operator", None, "quiet", "key"),
        )
        self.setLayout(column((self._stack, 1), row(self.back, STRETCH, self.operator), gap=4, margin=14))

    @property
    def front(self) -> QWidget | None:
        return self._stack.currentWidget()

    def show_page(self, page: QWidget) -> None:
        self._stack.setCurrentWidget(page)
        page.setFocus()

    def show_capture(self, modality: Modality) -> None:
        self._task = "Look at the camera" if modality is Modality.FACE else "Speak now"
        self.view.start(modality, hint="")
        self.show_page(self.capture)
        self._head(self._task)

    def guide(self, guidance: Guidance) -> None:
        """A challenge takes the heading, which can be read from the corner of an eye."""
        self._head(guidance.hint.rstrip(".") if guidance.turn else self._task)
        self.view.guide(replace(guidance, hint="") if guidance.turn else guidance)

    def _head(self, text: str) -> None:
        if text != self.heading.text():
            self.heading.setText(text)
            announce(self.capture, text)
