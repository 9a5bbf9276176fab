"""The kiosk's settings."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from reguise import SETTINGS, Settings
from reguise_desktop.context import Context
from reguise_desktop.settings.rows import SettingRow, rows_card
from reguise_desktop.widgets.layout import column


class KioskSettings(QWidget):
    saved = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.rows = [SettingRow(context.station, key) for key in SETTINGS if key.startswith("kiosk-")]
        self.setLayout(column(rows_card(*self.rows)))
        for each in self.rows:
            each.saved.connect(self.saved)

    def show_values(self, settings: Settings) -> None:
        for each in self.rows:
            each.show_value(settings)
