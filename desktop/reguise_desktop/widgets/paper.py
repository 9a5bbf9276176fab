"""Showing a document as it will be printed, with the buttons that print and save it."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMarginsF, QSize, QSizeF, Qt
from PySide6.QtGui import QPagedPaintDevice, QPageLayout, QPdfWriter, QTextDocument
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from reguise.errors import CannotWrite
from reguise.frontend import Document, exporting
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import choose_new_file
from reguise_desktop.widgets.layout import STRETCH, column, row
from reguise_desktop.widgets.notices import Banner, Bar

PREVIEWED_ROWS = 200
_SIZE, _AROUND = QSize(780, 860), QSize(32, 80)
_MARGINS = QMarginsF(18, 16, 18, 14)
"""In millimetres."""


class Paper(QDialog):
    """`make` gives the document, off the GUI thread. It is saved as a PDF, or by its name's ending as .html or .txt."""

    def __init__(self, parent: QWidget, make: Callable[[], Document]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Reguise")
        self.page, self.banner, bar = QTextBrowser(openLinks=False), Banner(), Bar("Working")
        self.page.setProperty("role", "paper")
        self.page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.page.setAccessibleName("Document")
        self.page.document().setDocumentMargin(28)
        self._document = Document("")
        self._making = Job(self, self._show, self.banner.fail)
        self._sending = Job(self, lambda words: self.banner.show_message(Tone.GOOD, *words), self.banner.fail)
        self._save = Button("Save…", self._choose_file, icon="export")
        self._print = Button("Print…", self._ask_printer, "primary", "print")
        buttons = row(Button("Close", self.reject), STRETCH, self._save, self._print)
        self.setLayout(column((self.page, 1), bar, self.banner, buttons, margin=16))
        self.resize(_SIZE.boundedTo(parent.screen().availableSize() - _AROUND))
        for job in (self._making, self._sending):
            job.busy.connect(bar.show_busy)
        for button in (self._save, self._print):
            button.setEnabled(False)
        self._making.start(lambda _: make())

    def _show(self, document: Document) -> None:
        self._document = document
        self.setWindowTitle(document.title)
        self.page.setHtml(document.html(PREVIEWED_ROWS))
        for button in (self._save, self._print):
            button.setEnabled(True)

    def _choose_file(self) -> None:
        document = self._document
        name = "-".join(re.findall(r"\w+", document.title.lower()))[:80]
        choose_new_file(self, "Save", f"{name}.pdf", lambda path: self._sending.start(lambda _: _save(document, path)))

    def _ask_printer(self) -> None:
        document, printer = self._document, QPrinter()
        printer.setDocName(document.title)
        printer.setPageMargins(_MARGINS, QPageLayout.Unit.Millimeter)

        def send(agreed: int) -> None:
            if agreed:
                self._sending.start(lambda _: _print(document, printer))

        dialog = QPrintDialog(printer, self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.finished.connect(send)
        dialog.setModal(True)
        dialog.setVisible(True)


def _print(document: Document, printer: QPrinter) -> tuple[str, str]:
    """Printing to a file is an export like any other, and must not replace what is not one."""
    if path := printer.outputFileName():
        return _save_pdf(document, Path(path), printer.pageLayout())
    _draw(document, printer)
    if printer.printerState() == QPrinter.PrinterState.Error:
        raise CannotWrite("The printer did not take the page.")
    return "Sent to the printer", printer.printerName()


def _save(document: Document, path: Path) -> tuple[str, str]:
    if path.suffix.lower() not in (".html", ".txt"):
        return _save_pdf(document, path)
    document.export(path)
    return "Saved", str(path)


def _save_pdf(document: Document, path: Path, layout: QPageLayout | None = None) -> tuple[str, str]:
    with exporting(path, ".pdf") as draft:
        writer = QPdfWriter(str(draft))
        writer.setTitle(document.title)
        if layout:
            writer.setPageLayout(layout)
        else:
            writer.setPageMargins(_MARGINS, QPageLayout.Unit.Millimeter)
        _draw(document, writer)
    return "Saved", str(path)


def _draw(document: Document, device: QPagedPaintDevice) -> None:
    """Laid out at the screen's resolution, as the preview is. Qt then scales it to the paper."""
    text = QTextDocument()
    text.setUseDesignMetrics(True)
    text.setHtml(document.html())
    text.setPageSize(QSizeF(device.pageLayout().paintRectPixels(96).size()))
    text.print_(device)
