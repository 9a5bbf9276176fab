"""Import people: choose a folder or a roster, look at what it would do, and then see who was left out and why."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from reguise.errors import Cancelled, ReguiseError, UsageError
from reguise.frontend import (
    FIELDS,
    Imported,
    ImportedRow,
    ImportStep,
    RosterHints,
    UnclearColumns,
    cleaned,
    with_number,
)
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job, Task
from reguise_desktop.people.roster_columns import RosterColumns
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Entry, Segments
from reguise_desktop.widgets.dialogs import choose_export, choose_file, choose_folder
from reguise_desktop.widgets.layout import STRETCH, Card, Screen, add, column, holder, row
from reguise_desktop.widgets.notices import Banner, Placeholder, Progress
from reguise_desktop.widgets.table import Column, Table
from reguise_desktop.widgets.text import Label
from reguise_desktop.wording import people_count, worded

_FORMS = (
    "Your own list of members, from Excel, LibreOffice or a CSV file. "
    "Or a folder of photos named after people, or with a subfolder for each."
)
_PLANNED = {
    ImportStep.ADD: "To add",
    ImportStep.UPDATE: "To update",
    ImportStep.NOTHING: "Already here",
    ImportStep.LEAVE_OUT: "Left out",
}
_TONES = {ImportStep.ADD: Tone.GOOD, ImportStep.UPDATE: Tone.ACCENT, ImportStep.LEAVE_OUT: Tone.BAD}
_ALL, _CHANGED, _LEFT_OUT, _WARNED, _MISSING = "Everybody", "Changes", "Left out", "Warnings", "Not on the roster"
_VIEWS: dict[str, Callable[[Imported], list[ImportedRow]]] = {
    _ALL: lambda result: result.rows,
    _CHANGED: lambda result: [each for each in result.rows if each.step is ImportStep.UPDATE],
    _LEFT_OUT: lambda result: result.left_out,
    _WARNED: lambda result: [each for each in result.rows if each.warnings],
    _MISSING: lambda result: [ImportedRow("", member, "", ImportStep.NOTHING) for member in result.missing],
}
_MENDED_BY_AN_UPDATE = ("not-updated", "other-name", "unnumbered")


class ImportScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Import people")
        self._context, self._station = context, context.station
        self._path, self._hints, self._result = Path(), RosterHints(), Imported([])
        self._done = self._stopped = False
        self.banner, self.consent = Banner(), Entry("How they agreed", "Such as: signed the membership form")
        self._answers = [Button("", partial(self._answer, place)) for place in range(2)]
        self._question = Banner(*self._answers)
        self.shown = Segments("Show", {title: title for title in _VIEWS})
        self.table, chosen = Table("People to import", self._columns(), "Nobody."), Label(role="small", wrap=True)
        self._preview = Job(self, self._previewed, self._failed)
        self.job = Job(self, self._imported, self._interrupted)
        self._saving = Job(self, lambda path: chosen.say(f"Saved {path}"), self.banner.fail)
        self._matching, self._matched = RosterColumns(self._read), Label(role="small", wrap=True)
        match = Button("Match columns", lambda: self._matching.setVisible(self._matching.isHidden()), "link")
        self._reading = holder(row((self._matched, 1), match))
        self._update = QCheckBox("Update members")
        self._go = Button("Import", self._import, "primary")
        self._agreeing = holder(row(Label("How they agreed"), (self.consent, 1), self._go))
        tools = row(self.shown, STRETCH, self._update)
        parts = self._reading, self._matching, tools, (Card(self.table, margin=4), 1), chosen, self._agreeing
        self._plan = holder(column(self._question, *parts, gap=8))
        folder = Button("Choose a folder…", lambda: choose_folder(self, "People", self.preview), icon="folder")
        roster = Button("Choose a roster…", lambda: choose_file(self, "Roster", self.preview), "primary", "roster")
        self._choosing = Card(
            Placeholder("roster", "Many people at once", _FORMS, row(STRETCH, roster, folder, STRETCH), widest=480)
        )
        self._choosing.setFocusProxy(roster)
        again = Button("Read again", lambda: self._read(self._hints), "quiet")
        other = Button("Choose another", self._start_over, "quiet")
        self._file_tools = holder(row(again, other, Button("Save table…", self._choose_file, "quiet")))
        add(self.header, self._file_tools, Button("Back", lambda: context.go("people"), icon="left"))
        add(self.body, Progress(self._preview, "Reading the list…"), Progress(self.job, "Importing…"), self.banner)
        add(self.body, (self._choosing, 1), (self._plan, 1))
        self.shown.changed.connect(self._show_rows)
        self._update.clicked.connect(lambda: self._read(self._hints))
        self.table.chosen.connect(lambda each: chosen.say(self.table.spelt_out(each)))
        self.consent.returnPressed.connect(self._import)
        for job in (self._preview, self.job):
            job.busy.connect(self._plan.setDisabled)
            job.busy.connect(self._file_tools.setDisabled)
        for part in (self._plan, self._file_tools):
            part.hide()

    def _columns(self) -> list[Column]:
        return [
            Column("Where", lambda each: each.place, "row 00000", lambda _: "muted"),
            Column("Who", lambda each: with_number(each.name, each.number), "n" * 23),
            Column("Result", self._step, "Already here", lambda each: _TONES.get(each.step, Tone.MUTED)),
            Column("Note", _note, shade=lambda _: "muted", folds=True),
        ]

    def _step(self, each: ImportedRow) -> str:
        return "Unchanged" if not each.place else each.step.capitalize() if self._done else _PLANNED[each.step]

    def entered(self) -> None:
        if self._plan.isHidden():
            self._choosing.setFocus()

    def preview(self, path: Path) -> None:
        self._path = path
        self._update.setChecked(False)
        self._matching.hide()
        self._read(RosterHints())

    def _read(self, hints: RosterHints, *, stopped: bool = False) -> None:
        self._hints, self._stopped, run = hints, stopped, self._importer(hints)
        self.banner.hide()
        self._preview.start(lambda task: run("A preview", dry_run=True, progress=partial(_only_cancel, task)))

    def _importer(self, hints: RosterHints) -> Callable[..., Imported]:
        return partial(self._station.import_people, self._path, update=self._update.isChecked(), **vars(hints))

    def _previewed(self, planned: Imported) -> None:
        adding, updating = planned.count(ImportStep.ADD), planned.count(ImportStep.UPDATE)
        counts = [f"{n:,} {title.lower()}" for step, title in _PLANNED.items() if (n := planned.count(step))]
        counts += [f"{len(planned.missing):,} not on the roster"] if planned.missing else []
        title, question = f"{self._path.name}: {', '.join(counts) or 'nobody is listed'}", planned.layout.question
        self._show(planned, done=False)
        if question:
            self._question.show_message(Tone.WARNING, question.text, "Your answer holds for the whole column.")
            for button, answer in zip(self._answers, question.answers, strict=True):
                button.relabel(answer)
        elif self._stopped:
            detail = "The import was cancelled. Whoever was saved stays. Import again to finish."
            self.banner.show_message(Tone.WARNING, title, detail)
        else:
            self.banner.show_message(
                Tone.ACCENT, title, f"Nothing has changed yet. {worded(*planned.layout.notes)}".strip()
            )
        self.shown.choose(_CHANGED if updating and self._update.isChecked() else _ALL)
        self._go.relabel(f"Import {people_count(adding + updating)}")
        self._agreeing.setVisible(bool(adding + updating) and not question)
        (self._answers[0] if question else self.consent).setFocus()

    def _answer(self, place: int) -> None:
        if question := self._result.layout.question:
            self._read(list(question.answers.values())[place])

    def _import(self) -> None:
        try:
            consent = cleaned(self.consent.text(), "consent")
        except UsageError:
            self.banner.show_message(
                Tone.WARNING, "Say how these people agreed", "It goes in each one's record, in 200 characters at most."
            )
            self.consent.setFocus()
            return
        self.banner.hide()
        run, previewed = self._importer(self._hints), self._result
        self.job.start(lambda task: run(consent, previewed=previewed, progress=task.progress))

    def _imported(self, done: Imported) -> None:
        counts = ", ".join(f"{n:,} {step}" for step in ImportStep if (n := done.count(step)))
        warned = sum(bool(each.warnings) for each in done.rows)
        advice = ["Mend what is named below, and read it again."] if done.left_out else []
        advice += [f"{people_count(warned)} came with a warning."] if warned else []
        self.banner.show_message(Tone.WARNING if advice else Tone.GOOD, f"Imported: {counts}", " ".join(advice))
        self._show(done, done=True)
        self._matching.hide()
        self.shown.choose(_LEFT_OUT if done.left_out else _WARNED if warned else _ALL)
        self.table.setFocus()

    def _interrupted(self, error: ReguiseError) -> None:
        if isinstance(error, Cancelled):
            self._read(self._hints, stopped=True)
        else:
            self._failed(error)

    def _failed(self, error: ReguiseError) -> None:
        if isinstance(error, UnclearColumns) and error.layout.headings:
            self._show(Imported([], error.layout), done=False)
            self._matching.show()
            self.banner.show_message(Tone.WARNING, "Choose which column is which", worded(error.cause))
        else:
            self._start_over()
            self.banner.fail(error)

    def _show(self, result: Imported, *, done: bool) -> None:
        self._result, self._done, layout = result, done, result.layout
        self._matching.show_layout(layout, self._hints)
        self._matched.setText("  ·  ".join(f"{FIELDS[name]}: “{heading}”" for name, heading in layout.columns.items()))
        self._reading.setVisible(bool(layout.headings) and not done)
        codes = {cause.code for each in result.rows for cause in (each.cause, *each.warnings) if cause}
        self._update.setVisible(self._update.isChecked() or not codes.isdisjoint(_MENDED_BY_AN_UPDATE))
        self.shown.choose(_ALL)
        for title, rows_of in _VIEWS.items():
            self.shown.buttons[title].setVisible(title == _ALL or bool(rows_of(result)))
        self._show_rows()
        for part in (self._choosing, self._question, self._agreeing):
            part.hide()
        for part in (self._plan, self._file_tools):
            part.show()

    def _show_rows(self) -> None:
        self.table.show_rows(_VIEWS[self.shown.value](self._result))

    def _start_over(self) -> None:
        for part in (self.banner, self._plan, self._file_tools):
            part.hide()
        self._choosing.show()
        self._choosing.setFocus()

    def _choose_file(self) -> None:
        choose_export(self, "Save the table", "reguise-import.csv", self._saving, self._result.export)


def _note(each: ImportedRow) -> str:
    return f"{each.changed} {worded(*filter(None, (each.cause, *each.warnings)))}".strip()


def _only_cancel(task: Task, _done: float) -> None:
    """A preview has no progress to show."""
    task.stop_if_cancelled()
