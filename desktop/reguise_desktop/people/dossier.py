"""Everything that is held on a person, to read, print or save for them."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtPrintSupport import QPrintDialog, QPrinter

from reguise.errors import CannotWrite
from reguise.frontend import NOT_HELD, Dossier, Person, counted, exporting
from reguise_desktop.activity import events
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import choose_export
from reguise_desktop.widgets.layout import STRETCH, Card, Columns, Facts, Screen, add, row, rule, scrolling
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.table import Table
from reguise_desktop.widgets.text import Label


class DossierScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Everything held", "All that this station keeps on one person.")
        self._context = context
        self._person: Person | None = None
        self._dossier: Dossier | None = None
        self.banner, self.facts, self._count = Banner(closable=True), Facts(), Label(role="strong")
        self.table = Table("Their activity", (events.TIME, events.ACTION, events.OUTCOME, events.DETAIL), "None.")
        self.table.setMinimumHeight(260)
        self._loading = Job(self, self._show, self.banner.fail)
        self._saving = Job(self, lambda path: self.banner.tell(Tone.GOOD, "Saved", str(path)), self.banner.fail)
        self._printing = Job(self, lambda told: self.banner.tell(Tone.GOOD, *told), self.banner.fail)
        self._buttons = (
            Button("Save…", self._choose_file, icon="export"),
            Button("Print…", self._ask_printer, icon="print"),
        )
        back = Button("Back", lambda: context.go("people", ScreenRequest(self._person)), icon="left")
        record = Card(self.facts, rule(), Label(NOT_HELD, "muted", wrap=True), STRETCH)
        self._page = scrolling(row(Columns((record, 4), (Card(self._count, (self.table, 1), gap=4), 5), least=1100)))
        add(self.header, back, *self._buttons)
        add(self.body, self.banner, (self._page, 1))
        self.setFocusProxy(back)

    def entered(self) -> None:
        request = self._context.take_request()
        self._person = person = request.person if request else self._person
        assert person
        self._show(None)
        self.banner.hide()
        self._loading.start(lambda _: self._context.station.show(person))

    def _show(self, dossier: Dossier | None) -> None:
        self._dossier = dossier
        self.facts.show_facts(dossier.facts() if dossier else [])
        self.table.show_rows(dossier.events if dossier else [])
        self._count.setText(f"Activity: {counted(len(dossier.events), 'event')}" if dossier else "")
        for button in self._buttons:
            button.setEnabled(dossier is not None)

    def _choose_file(self) -> None:
        assert self._dossier
        choose_export(self, "Save", "everything-held.txt", self._saving, self._dossier.export)

    def _ask_printer(self) -> None:
        dossier = self._dossier
        assert dossier
        printer = QPrinter()
        printer.setDocName("everything-held")
        dialog = QPrintDialog(printer, self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.finished.connect(
            lambda agreed: self._printing.start(lambda _: _print(dossier, printer)) if agreed else None
        )
        dialog.setModal(True)
        dialog.setVisible(True)


def _print(dossier: Dossier, printer: QPrinter) -> tuple[str, str]:
    """Printing to a file is an export like any other, and must not replace what is not one."""
    document = QTextDocument()
    document.setPlainText(dossier.text())
    if not (path := printer.outputFileName()):
        document.print_(printer)
        if printer.printerState() == QPrinter.PrinterState.Error:
            raise CannotWrite("The printer did not take the page.")
        return "Sent to the printer", printer.printerName()
    with exporting(Path(path), ".pdf") as draft:
        printer.setOutputFileName(str(draft))
        printer.setOutputFormat(QPrinter.OutputFormat.PdfFormat)
        document.print_(printer)
    return "Saved", path
