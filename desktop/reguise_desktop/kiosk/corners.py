"""The foot of the kiosk: the way back, whom to ask, and each visitor's language, text size and speech."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from reguise_desktop.kiosk.look import Look
from reguise_desktop.kiosk.notice import KioskButton
from reguise_desktop.language import tr
from reguise_desktop.widgets.icons import icon
from reguise_desktop.widgets.layout import STRETCH, column, row
from reguise_desktop.widgets.text import Label


class Corners(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("corners")
        self.back, self.about, self.staff, self.language = (KioskButton("") for _ in range(4))
        self.large_text, self.read_aloud = KioskButton("", bare=True), KioskButton("", bare=True)
        self._look = Look()
        for switch in (self.large_text, self.read_aloud):
            switch.setCheckable(True)
            switch.toggled.connect(self._tint)
        self._help_beside, self._help_above = (Label(role="help", wrap=True, centred=True) for _ in range(2))
        preferences = self.language, self.large_text, self.read_aloud
        buttons = row(*preferences, (self._help_beside, 100), STRETCH, self.back, self.about, self.staff)
        self.setLayout(column(self._help_above, buttons, gap=10))

    def relabel(self, language: str, help_line: str) -> None:
        self.back.relabel(tr("Start again"))
        self.about.relabel(tr("Privacy"))
        self.staff.relabel(tr("Staff"))
        self.large_text.relabel(tr("Large text"))
        self.read_aloud.relabel(tr("Read aloud"))
        self.language.relabel(f" {language} ")
        self.language.setAccessibleName(tr("Language"))
        for label in (self._help_beside, self._help_above):
            label.setText(help_line)

    def apply_look(self, look: Look) -> None:
        self._look = look
        self._help_above.setVisible(look.tall)
        self._help_beside.setVisible(not look.tall)
        self._tint()

    def _tint(self) -> None:
        look = self._look
        for button, name in ((self.language, "globe"), (self.large_text, "text-size"), (self.read_aloud, "speaker")):
            button.setIcon(icon(name, look.brand.name() if button.isChecked() else look.ink, size := look.pixels(22)))
            button.setIconSize(QSize(size, size))
