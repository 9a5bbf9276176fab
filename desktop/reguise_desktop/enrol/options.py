"""How an enrolment is to be made. What the station is for decides whether a PIN is ticked to begin with."""

from PySide6.QtWidgets import QCheckBox, QWidget

from reguise.frontend import (
    ENGINES,
    PIN_ONLY,
    Enrolment,
    Factor,
    Listing,
    Modality,
    Settings,
    default_engine,
    miss_rate,
)
from reguise_desktop.context import Purpose
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Choice, Entry
from reguise_desktop.widgets.layout import STRETCH, column, field, holder, row
from reguise_desktop.widgets.secrets import new_pin
from reguise_desktop.widgets.text import Label, restyle

IN_PERSON = "In person, at the station"


class Options(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._settings = Settings()
        self._had_pin = self._pin_was_chosen = False
        self.with_pin, self.pin = QCheckBox("Protect with a PIN"), new_pin("PIN")
        self.engine, self.consent = Choice("Engine"), Entry("How they agreed")
        self.no_prompts = QCheckBox("Cannot follow the prompts")
        self._why_pin, self._accuracy, self._excuse = (Label(role="small", wrap=True) for _ in range(3))
        self._capturing = holder(
            column(field("Engine", self.engine), self._accuracy, 4, self.no_prompts, self._excuse, gap=5)
        )
        self._more = holder(column(self._capturing, field("How they agreed", self.consent), gap=10))
        self._open = Button("More options", self._show_more, "link")
        self.setLayout(column(self.with_pin, self.pin, self._why_pin, row(self._open, STRETCH), self._more, gap=6))
        self._more.hide()
        self.with_pin.clicked.connect(self._pin_chosen)
        self.no_prompts.toggled.connect(self._follow)
        self.engine.currentIndexChanged.connect(self._follow)

    @property
    def listing(self) -> Listing | None:
        """None for a PIN alone."""
        return ENGINES.get(self.engine.currentData())

    def begin(self, factor: Factor, before: Enrolment | None) -> None:
        """`before` is the enrolment that is being replaced, whose PIN and excuse are kept unless they are unticked."""
        self._had_pin, self._pin_was_chosen = bool(before and before.pin), False
        self.pin.clear()
        self.no_prompts.setChecked(bool(before and not before.prompts and factor != PIN_ONLY))
        if self.no_prompts.isChecked():
            self._more.show()
            self._open.hide()
        cannot = "turn their head" if factor is Modality.FACE else "read digits aloud in English"
        self._excuse.setText(f"For someone who cannot {cannot}. A PIN then stands in for the prompts.")
        best = None if factor == PIN_ONLY else default_engine(Modality(factor))
        titles = {name: each.title for name, each in ENGINES.items() if each.modality is factor and each.installed}
        self.engine.offer({name: f"{title} (best)" if name == best else title for name, title in titles.items()}, best)
        self._follow()

    def serve(self, settings: Settings) -> None:
        self._settings = settings
        self._follow()

    def _show_more(self) -> None:
        self._more.show()
        (self.engine if self.listing else self.consent).setFocus()
        self._open.hide()

    def _pin_chosen(self) -> None:
        self._pin_was_chosen = True
        self._follow()

    def _follow(self) -> None:
        listing, purpose = self.listing, Purpose.of(self._settings)
        weak = listing is not None and listing.needs_pin
        for_kiosk = purpose is Purpose.KIOSK and (weak or self._settings.kiosk_require_pin)
        forced = listing is None or self.no_prompts.isChecked()
        if forced or not self._pin_was_chosen:
            self.with_pin.setChecked(forced or for_kiosk or self._had_pin or (weak and purpose is not Purpose.LAB))
        with_pin = self.with_pin.isChecked()
        self.with_pin.setDisabled(forced)
        self.pin.setVisible(with_pin)
        self._capturing.setVisible(listing is not None)
        why = (
            "The kiosk will not admit them without one." if for_kiosk else "This engine is weak alone." if weak else ""
        )
        self._why_pin.say("" if forced else why)
        restyle(self._why_pin, tone="" if with_pin else Tone.WARNING)
        if listing:
            self._accuracy.setText(f"On our test sets, it turns away {miss_rate(listing, with_pin)} of real attempts.")
