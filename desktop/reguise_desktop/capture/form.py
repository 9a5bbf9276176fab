"""What Enrol and Verify have in common: a name and a modality on the left, and the stage on the right."""

from collections.abc import Callable
from pathlib import Path

from reguise import LONGEST_NAME, Modality, cleaned
from reguise.errors import UsageError
from reguise_desktop.capture.stage import Stage
from reguise_desktop.context import Context
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Entry, Segments
from reguise_desktop.widgets.layout import STRETCH, Card, Item, Screen, add, column, field, row, scrolling


class CaptureScreen(Screen):
    def __init__(self, context: Context, title: str, subtitle: str) -> None:
        super().__init__(title, subtitle)
        self.context, self.stage, self.name = context, Stage(), Entry("Name")
        self.kind = Segments("Modality", {modality: modality.capitalize() for modality in Modality}, icons=True)
        self._fields = column(self.kind, field("Name", self.name), gap=12)
        self.form = Card(scrolling(column(self._fields, STRETCH, margin=15)), margin=0)
        self.form.setFixedWidth(max(290, self.fontMetrics().horizontalAdvance("n") * 36))
        add(self.body, (row(self.form, (self.stage, 1), gap=14), 1))
        self.name.setMaxLength(2 * LONGEST_NAME)
        self.kind.changed.connect(lambda _: self.stage.use(self.modality))
        self.stage.job.busy.connect(self.form.setDisabled)

    @property
    def modality(self) -> Modality:
        return Modality(self.kind.value)

    def entered(self) -> None:
        self.stage.use(self.modality)

    def put(self, *items: Item) -> None:
        add(self._fields, *items)

    def sends(self, files: list[Path]) -> Callable[[], None]:
        """An action that offers these files, as if they had been dropped."""
        return lambda: self.stage.wanted.emit(files)

    def has_name(self) -> bool:
        """If not, the stage says so."""
        try:
            cleaned(self.name.text())
        except UsageError as error:
            self.stage.tell("warning", Tone.WARNING, "A name comes first", str(error))
            self.name.setFocus()
            return False
        return True
