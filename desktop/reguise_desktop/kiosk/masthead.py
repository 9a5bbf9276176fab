"""The top of the kiosk: the owner's logo and name, and a clock."""

import functools
import re
from pathlib import Path

from PySide6.QtCore import QDateTime, QLocale, QPointF, QRectF, QSize, QSizeF, Qt, QTimer
from PySide6.QtGui import QImage, QImageReader, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from reguise_desktop.language import language_code
from reguise_desktop.widgets.icons import smooth_painter
from reguise_desktop.widgets.layout import STRETCH, column, holder, row
from reguise_desktop.widgets.text import Label, NameLabel

_LARGEST_LOGO = QSize(1200, 240)
_WIDEST_LOGO = 5
"""Times its height."""


def read_logo(path: str) -> QImage:
    """For any thread. A file that is missing or is no picture gives an empty image."""
    try:
        return _read(path, Path(path).stat().st_mtime) if path and Path(path).is_file() else QImage()
    except OSError:
        return QImage()


@functools.lru_cache(1)
def _read(path: str, _modified: float) -> QImage:
    reader = QImageReader(path)
    reader.setDecideFormatFromContent(True)
    reader.setAutoTransform(True)
    reader.setScaledSize(reader.size().scaled(_LARGEST_LOGO, Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()


class Logo(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Logo")
        self.image = QImage()
        self.hide()

    def fit(self, height: int) -> None:
        self.setFixedSize(round(height * min(_WIDEST_LOGO, self.image.width() / max(1, self.image.height()))), height)
        self.setVisible(not self.image.isNull())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """On white, which is what most logos are drawn for."""
        ratio, smooth, margin = self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation, self.height() // 9
        room = (self.size() - QSize(2 * margin, 2 * margin)) * ratio
        fitted = self.image.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        (place := QRectF(QPointF(), QSizeF(fitted.size()) / ratio)).moveCenter(QRectF(self.rect()).center())
        with smooth_painter(self) as painter:
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawRoundedRect(self.rect(), 2 * margin, 2 * margin)
            painter.drawImage(place, fitted)


class Masthead(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._logo, self.name = Logo(), NameLabel(role="owner")
        self._day, self._time = Label(role="day"), Label(role="clock")
        self._hour, self._whole_day = Label(role="hour", centred=True), Label(role="detail", centred=True)
        self._line = holder(row(self._logo, self.name, STRETCH, self._day, self._time, gap=14))
        self._line.setObjectName("masthead")
        self._large = holder(column(self._hour, self._whole_day, gap=0))
        self._large.hide()
        self.setLayout(column(self._line, self._large, gap=24))
        clock = QTimer(self, interval=1000, timerType=Qt.TimerType.VeryCoarseTimer)
        clock.timeout.connect(self.tick)
        clock.start()
        self.tick()

    def show_logo(self, image: QImage) -> None:
        self._logo.image = image
        self._logo.fit(self._line.minimumHeight())

    def show_hour(self, large: bool) -> None:
        """A tall screen has room for a large clock while it waits."""
        self._large.setVisible(large)
        self._day.setVisible(not large and self.window().width() > self.window().height())
        self._time.setVisible(not large)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._logo.fit(self._line.minimumHeight())

    def tick(self) -> None:
        """The day is in the visitor's language, and the time as this place writes it."""
        here, now, code = QLocale.system(), QDateTime.currentDateTime(), language_code()
        locale = here if here.name().startswith(code) else QLocale(code)
        without_year = re.sub("[ ,\u060c]*('de' )?yyyy\u5e74?", "", locale.dateFormat(QLocale.FormatType.LongFormat))
        time = here.toString(now, here.timeFormat(QLocale.FormatType.ShortFormat).replace(":ss", ""))
        for label in (self._day, self._whole_day):
            label.setText(locale.toString(now, without_year))
        for label in (self._time, self._hour):
            label.setText(time)
