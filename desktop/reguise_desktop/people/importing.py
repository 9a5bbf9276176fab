"""Import people: choose a folder or a roster, look at what it would do, and then see who was left out and why."""

from pathlib import Path

from reguise.errors import Cancelled, ReguiseError, UsageError
from reguise.frontend import Imported, ImportedRow, ImportStep, cleaned, with_number
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Entry, Segments
from reguise_desktop.widgets.dialogs import choose_export, choose_file, choose_folder
from reguise_desktop.widgets.layout import STRETCH, Card, Screen, add, column, holder, row
from reguise_desktop.widgets.notices import Banner, Placeholder, Progress
from reguise_desktop.widgets.table import Column, Table
from reguise_desktop.widgets.text import Label
from reguise_desktop.wording import people_count, worded

_FORMS = (
    "A folder with a subfolder for each person, a folder of photos named after them, "
    "or a CSV roster with the columns name, number, until, face and voice. Only the name is needed."
)
_PLANNED = {
    ImportStep.ADD: "To add",
    ImportStep.UPDATE: "To update",
    ImportStep.NOTHING: "Already here",
    ImportStep.LEAVE_OUT: "Left out",
}
_TONES = {ImportStep.ADD: Tone.GOOD, ImportStep.UPDATE: Tone.ACCENT, ImportStep.LEAVE_OUT: Tone.BAD}
_ALL, _LEFT_OUT, _WARNED = "Everybody", "Left out", "With a warning"


class ImportScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Import people", "Running an import again adds only what is missing.")
        self._context, self._station = context, context.station
        self._path, self._result = Path(), Imported([])
        self._done = self._stopped = False
        self.banner, self.consent = Banner(), Entry("How they agreed", "Such as: signed the membership form")
        self.shown = Segments("Show", {title: title for title in (_ALL, _LEFT_OUT, _WARNED)})
        self.table, chosen = Table("People to import", self._columns(), "Nobody."), Label(role="small", wrap=True)
        self._preview = Job(self, self._previewed, self._failed)
        self.job = Job(self, self._imported, self._interrupted)
        self._saving = Job(self, lambda path: chosen.say(f"Saved {path}"), self.banner.fail)
        self._go = Button("Import", self._import, "primary")
        self._agreeing = holder(row(Label("How they agreed"), (self.consent, 1), self._go))
        again = Button("Read again", lambda: self.preview(self._path), "quiet")
        other = Button("Choose another", self._start_over, "quiet")
        tools = row(self.shown, STRETCH, again, other, Button("Save table…", self._choose_file, "quiet"))
        self._plan = holder(column(tools, (Card(self.table, margin=4), 1), chosen, self._agreeing, gap=8))
        folder = Button("Choose a folder…", lambda: choose_folder(self, "People", self.preview), "primary", "folder")
        roster = Button("Choose a roster…", lambda: choose_file(self, "Roster", self.preview), icon="roster")
        self._choosing = Card(
            Placeholder("roster", "Many people at once", _FORMS, row(STRETCH, folder, roster, STRETCH), widest=480)
        )
        self._choosing.setFocusProxy(folder)
        add(self.header, Button("Back to People", lambda: context.go("people"), icon="left"))
        add(self.body, Progress(self._preview, "Reading the list…"), Progress(self.job, "Importing…"), self.banner)
        add(self.body, (self._choosing, 1), (self._plan, 1))
        self.shown.changed.connect(self._show_rows)
        self.table.chosen.connect(lambda each: chosen.say(self.table.spelt_out(each)))
        self.consent.returnPressed.connect(self._import)
        for job in (self._preview, self.job):
            job.busy.connect(self._plan.setDisabled)
        self._plan.hide()

    def _columns(self) -> list[Column]:
        return [
            Column("Where", lambda each: each.place, "row 00000", lambda _: "muted"),
            Column("Who", lambda each: with_number(each.name, each.number), "n" * 23),
            Column("Result", self._step, "Already here", lambda each: _TONES.get(each.step, Tone.MUTED)),
            Column("Note", lambda each: worded(*filter(None, (each.cause, *each.warnings))), shade=lambda _: "muted"),
        ]

    def _step(self, each: ImportedRow) -> str:
        return each.step.capitalize() if self._done else _PLANNED[each.step]

    def entered(self) -> None:
        if self._plan.isHidden():
            self._choosing.setFocus()

    def preview(self, path: Path, *, stopped: bool = False) -> None:
        def work(task: Task) -> Imported:
            return self._station.import_people(
                path, "A preview", dry_run=True, progress=lambda _: task.stop_if_cancelled()
            )

        self._path, self._stopped = path, stopped
        self.banner.hide()
        self._preview.start(work)

    def _previewed(self, planned: Imported) -> None:
        todo = planned.count(ImportStep.ADD) + planned.count(ImportStep.UPDATE)
        counts = ", ".join(f"{n:,} {title.lower()}" for step, title in _PLANNED.items() if (n := planned.count(step)))
        title = f"{self._path.name}: {counts or 'nobody is listed'}"
        if self._stopped:
            self.banner.tell(
                Tone.WARNING, title, "The import was cancelled. Whoever was saved stays. Import again to finish."
            )
        else:
            self.banner.tell(
                Tone.ACCENT, title, "Nothing has changed yet. Pictures and recordings are checked as they are read."
            )
        self._go.relabel(f"Import {people_count(todo)}")
        self._show(planned, done=False)
        self._agreeing.setVisible(bool(todo))
        self.consent.setFocus()

    def _import(self) -> None:
        try:
            consent, path = cleaned(self.consent.text(), "consent"), self._path
        except UsageError:
            self.banner.tell(
                Tone.WARNING, "Say how these people agreed", "It goes in each one's record, in 200 characters at most."
            )
            self.consent.setFocus()
            return
        self.banner.hide()
        self.job.start(lambda task: self._station.import_people(path, consent, progress=task.progress))

    def _imported(self, done: Imported) -> None:
        counts = ", ".join(f"{n:,} {step}" for step in ImportStep if (n := done.count(step)))
        warned = sum(bool(each.warnings) for each in done.rows)
        advice = ["Mend what is named below, and read it again."] if done.left_out else []
        advice += [f"{people_count(warned)} came with a warning."] if warned else []
        self.banner.tell(Tone.WARNING if advice else Tone.GOOD, f"Imported: {counts}", " ".join(advice))
        self._show(done, done=True)
        self._agreeing.hide()
        self.shown.choose(_LEFT_OUT if done.left_out else _WARNED if warned else _ALL)
        self.table.setFocus()

    def _interrupted(self, error: ReguiseError) -> None:
        if isinstance(error, Cancelled):
            self.preview(self._path, stopped=True)
        else:
            self._failed(error)

    def _failed(self, error: ReguiseError) -> None:
        self._start_over()
        self.banner.fail(error)

    def _show(self, result: Imported, *, done: bool) -> None:
        self._result, self._done = result, done
        self.shown.choose(_ALL)
        self.shown.buttons[_WARNED].setVisible(any(each.warnings for each in result.rows))
        self._show_rows()
        self._choosing.hide()
        self._plan.show()

    def _show_rows(self) -> None:
        rows = {_LEFT_OUT: self._result.left_out, _WARNED: [each for each in self._result.rows if each.warnings]}
        self.table.show_rows(rows.get(self.shown.value, self._result.rows))

    def _start_over(self) -> None:
        self.banner.hide()
        self._plan.hide()
        self._choosing.show()
        self._choosing.setFocus()

    def _choose_file(self) -> None:
        choose_export(self, "Save the table", "reguise-import.csv", self._saving, self._result.export)
