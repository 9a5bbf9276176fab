"""What the operator is asked when an enrolment cannot go ahead as it was filled in."""

import functools
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from reguise import Station, cleaned
from reguise_desktop.widgets.controls import Entry
from reguise_desktop.widgets.dialogs import FormQuestion, confirm
from reguise_desktop.widgets.layout import field
from reguise_desktop.widgets.secrets import new_pin


def ask_to_replace(parent: QWidget, name: str, what: str, then: Callable[[], object]) -> None:
    detail = (
        "There is one already, which works until the new one is stored. "
        "If this is someone else of the same name, cancel and give them a member number."
    )
    confirm(parent, f"Replace the {what} enrolment of {name}?", detail, "Replace", then)


def ask_to_drop_pin(parent: QWidget, name: str, what: str, then: Callable[[], object]) -> None:
    detail = f"Their {what} enrolment has a PIN, and the new one would have none. To keep one, cancel and tick it."
    confirm(parent, f"Drop the PIN of {name}?", detail, "Drop the PIN", then)


def ask_for_namesakes_number(parent: QWidget, station: Station, name: str, then: Callable[[], object]) -> None:
    number = Entry("")
    question = FormQuestion(
        parent,
        f"Someone else is called {name}",
        "Namesakes are told apart by number, and the one who is here already has none. "
        "If this is the same person, cancel and leave the number empty.",
        "Save and enrol",
        field("The earlier member's number", number),
        read=lambda: functools.partial(station.edit, name, number=cleaned(number.text(), "number")),
    )
    question.accepted.connect(then)
    question.open()


def ask_for_pin(parent: QWidget, answer: Callable[[str | None], None]) -> None:
    """`answer` gets the PIN, or None."""
    pin = new_pin("PIN")
    question = FormQuestion(
        parent,
        "Add a PIN?",
        "This capture cannot tell them safely from other people, as is usual with young children. "
        "Without a PIN, the kiosk will not admit them.",
        "Add the PIN",
        pin,
        read=lambda: functools.partial(answer, pin.value()),
    )
    question.cancel.relabel("Go on without")
    question.rejected.connect(lambda: answer(None))
    question.open()
