"""Choosing the operator passphrase."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from reguise.frontend import check_passphrase
from reguise_desktop.context import Context
from reguise_desktop.widgets.dialogs import FormQuestion
from reguise_desktop.widgets.secrets import Secret, SecretForm


def ask_for_operator_passphrase(parent: QWidget, context: Context, then: Callable[[], object]) -> None:
    def done(_: None) -> None:
        context.guard(unlocked=context.operator)
        then()

    form = SecretForm(
        Secret("Operator passphrase", check_passphrase), lambda typed, _: context.station.set_operator_passphrase(typed)
    )
    detail = "It guards this window, and is the only way out of the kiosk. It takes effect at once."
    FormQuestion(parent, "Choose an operator passphrase", detail, "Set passphrase", form, done).open()
