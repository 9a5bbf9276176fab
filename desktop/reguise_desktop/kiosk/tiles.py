"""Names to touch, up to twenty to a page, under alphabetical tabs. Of 120 people, anyone is two touches away."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from reguise.frontend import Person, unaccented
from reguise_desktop.kiosk.wording import cut
from reguise_desktop.language import tr
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import column, holder, row
from reguise_desktop.widgets.text import Label

COLUMNS, ROWS = 4, 5
MOST_TABS = 10
"""With more pages than this, a tab leads to several, and the arrows go through them."""
_LONGEST_SHOWN = 34
_FEWEST_ON_A_PAGE = 12


class Tile(Button):
    """A button's own text would not wrap."""

    def __init__(self) -> None:
        super().__init__("", None, "tile")
        self.label = Label(role="tile", wrap=True, centred=True)
        self.setLayout(column(self.label, margin=2))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)

    def show_name(self, name: str, number: str) -> None:
        tail = f" ({number})" if number else ""
        self.setAccessibleName(name + tail)
        self.label.setText(cut(name, max(8, _LONGEST_SHOWN - len(tail))) + tail)


class Tiles(QWidget):
    picked = Signal(object, str)
    """With the person, and the words on their tile."""
    touched = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("tiles")
        self.setAccessibleName("Names")
        self.people: Sequence[Person] = ()
        self._pages: list[Sequence[Person]] = [()]
        self._namesakes: set[str] = set()
        self._page, self._search, self._one_row = 0, "", False
        self._tiles = [Tile() for _ in range(COLUMNS * ROWS)]
        self._tabs = [self._page_button() for _ in range(MOST_TABS)]
        self._earlier, self._later = self._page_button(), self._page_button()
        self._earlier.clicked.connect(lambda: self._turn(self._page - 1))
        self._later.clicked.connect(lambda: self._turn(self._page + 1))
        for number, tab in enumerate(self._tabs):
            tab.setCheckable(True)
            tab.clicked.connect(partial(self._open_tab, number))
        for place, tile in enumerate(self._tiles):
            tile.clicked.connect(partial(self._pick, place))
        self._index = holder(row((self._earlier, 3), *((tab, 4) for tab in self._tabs), (self._later, 3), gap=2))
        self._rows = [holder(row(*self._tiles[n * COLUMNS :][:COLUMNS], gap=6)) for n in range(ROWS)]
        self.setLayout(column(self._index, *((line, 1) for line in self._rows), gap=6))

    def offer(self, people: Sequence[Person]) -> None:
        """`people` are in name order."""
        if [(p.id, p.label) for p in people] != [(p.id, p.label) for p in self.people]:
            self.people = people
            self._namesakes = {name for name, count in Counter(p.name for p in people).items() if count > 1}
            self.narrow(self._search, one_row=self._one_row)

    def narrow(self, search: str, *, one_row: bool) -> None:
        """By name only: narrowing by number would tell whose each number is."""
        self._search, self._one_row, words = search, one_row, unaccented(search).split()
        found = [person for person in self.people if all(word in unaccented(person.name) for word in words)]
        self._pages = list(_paged(found)) or [()]
        self._turn(0)

    def _page_button(self) -> Button:
        button = Button("", self.touched.emit, "tab")
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return button

    @property
    def _pages_in_a_tab(self) -> int:
        return -(-len(self._pages) // MOST_TABS)

    def _open_tab(self, number: int, _checked: bool = False) -> None:
        self._turn(number * self._pages_in_a_tab)

    def _turn(self, page: int) -> None:
        self._page, shown, span = page, self._pages[page], self._pages_in_a_tab
        for place, tile in enumerate(self._tiles):
            tile.setVisible(place < len(shown))
        for tile, person in zip(self._tiles, shown, strict=False):
            tile.show_name(person.name, (person.number or "") if person.name in self._namesakes else "")
        for line in self._rows[1:]:
            line.setVisible(not self._one_row)
        self._index.setVisible(len(self._pages) > 1 and not self._one_row)
        arrows = "→←" if self.isRightToLeft() else "←→"
        for button, arrow, name in zip(
            (self._earlier, self._later), arrows, (tr("Earlier names"), tr("Later names")), strict=True
        ):
            button.setText(arrow)
            button.setAccessibleName(name)
        self._earlier.setEnabled(page > 0)
        self._later.setEnabled(page + 1 < len(self._pages))
        for number, tab in enumerate(self._tabs):
            under = [person for each in self._pages[number * span :][:span] for person in each]
            tab.setVisible(bool(under))
            tab.relabel("\N{EN DASH}".join(person.name[:2] for person in (*under[:1], *under[-1:])))
            tab.setChecked(number == page // span)

    def _pick(self, place: int, _checked: bool = False) -> None:
        self.picked.emit(self._pages[self._page][place], self._tiles[place].accessibleName())


def _paged(people: Sequence[Person]) -> Iterator[Sequence[Person]]:
    """Where it can, a page ends with the last name of an initial, so that its tab leaves no doubt."""
    start = 0
    while start < len(people):
        ends = range(start + COLUMNS * ROWS, start + _FEWEST_ON_A_PAGE - 1, -1)
        end = next((n for n in ends if n >= len(people) or _initial(people[n]) != _initial(people[n - 1])), ends[0])
        yield people[start:end]
        start = end


def _initial(person: Person) -> str:
    return unaccented(person.name)[:1]
