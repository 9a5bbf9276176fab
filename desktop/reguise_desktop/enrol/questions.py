"""What the operator is asked when an enrolment cannot go ahead as it was filled in."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from reguise.frontend import Station, cleaned
from reguise_desktop.jobs import Task
from reguise_desktop.widgets.controls import Entry
from reguise_desktop.widgets.dialogs import Form, FormQuestion, confirm
from reguise_desktop.widgets.layout import field
from reguise_desktop.widgets.secrets import SecretForm, new_pin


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
    def read() -> Callable[[Task], object]:
        number = cleaned(entry.text(), "number")
        return lambda _: station.edit(name, number=number)

    detail = (
        "Namesakes are told apart by number, and the one who is here already has none. "
        "If this is the same person, cancel and leave the number empty."
    )
    form = Form(field("The earlier member's number", entry := Entry("")), read=read)
    FormQuestion(parent, f"Someone else is called {name}", detail, "Save and enrol", form, lambda _: then()).open()


def ask_for_pin(parent: QWidget, answer: Callable[[str | None], None]) -> None:
    """`answer` gets the PIN, or None."""
    detail = (
        "This capture cannot tell them safely from other people, as is usual with young children. "
        "Without a PIN, the kiosk will not admit them."
    )
    form = SecretForm(new_pin("PIN"), lambda typed, _: typed)
    question = FormQuestion(parent, "Add a PIN?", detail, "Add the PIN", form, answer)
    question.cancel.relabel("Go on without")
    question.rejected.connect(lambda: answer(None))
    question.open()
