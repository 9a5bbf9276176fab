"""Printing the slips with which members enrol themselves at the kiosk."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QCheckBox, QWidget

from reguise.frontend import Person, Station, slips
from reguise_desktop.people.standing import Standing
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.dialogs import Question
from reguise_desktop.widgets.paper import Paper
from reguise_desktop.wording import listed, people_count


def invite(parent: QWidget, station: Station, chosen: Sequence[Standing], then: Callable[[], object]) -> None:
    """A new code cancels someone's last, so those who hold one are left out unless the operator says otherwise."""
    everyone, fresh = [row.person for row in chosen], [row.person for row in chosen if not row.invited_until]

    def show(people: list[Person]) -> None:
        paper = Paper(parent, lambda: slips(station.invite(people), station.settings()))
        paper.banner.show_message(Tone.ACCENT, "", "Print or save these now. The codes are not shown again.")
        paper.finished.connect(lambda _: then())
        paper.open()

    if fresh == everyone:
        show(everyone)
        return
    holders = [row.person for row in chosen if row.invited_until]
    detail = f"Invited already: {listed(holders, 8)}. A new slip cancels the one that they hold."
    question = Question(parent, f"Invite {people_count(len(fresh or everyone))}?", detail, "Invite", role="primary")
    again = QCheckBox("Give them new slips too")
    if fresh:
        question.put(again)
    question.accepted.connect(lambda: show(fresh if fresh and not again.isChecked() else everyone))
    question.open()
