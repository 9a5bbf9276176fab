"""The lab, as a lecturer and a student use it."""

import itertools
import math
import weakref
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QFileDialog, QLabel, QLineEdit, QMenu

from reguise.capture.pictures import read_frames
from reguise.frontend import Live, Modality, Settings
from reguise.lab import EXPERIMENTS, SLIDES, Bench, write_vectors
from reguise.lab.output import report
from reguise.lab.teaching import exhibit
from reguise_desktop.lab import LabScreen
from reguise_desktop.theme import theme
from reguise_resources import SAMPLE_FACES
from support.faces import PEOPLE, face_video, photos
from support.windows import OPERATOR, User, unnamed, until

EMPTY_ROOM = np.full((480, 640, 3), 128, np.uint8)


@pytest.fixture
def operator():
    """Clear it, and whoever is at the window is not the operator."""
    return [True]


@pytest.fixture
def user(qtbot, operator):
    qtbot.addWidget(screen := LabScreen(operator=lambda: bool(operator)))
    screen.resize(828, 540)
    screen.show()
    (lecturer := User(screen)).sees("Accepted")
    return lecturer


@pytest.fixture
def volunteer(tmp_path, monkeypatch):
    """Call with a person to sit them at the camera."""
    return lambda person: monkeypatch.setenv(
        "REGUISE_CAMERA", str(face_video(tmp_path / f"{person}.avi", person, range(5)))
    )


def picks(user, name, text):
    choice = user.find(QComboBox, name)
    choice.setCurrentIndex(choice.findText(text))


def owner_shown(live):
    return live.scene.pictures[0].pixels.shape


def test_each_attempt_shows_its_score_and_threshold_and_only_a_mistake_is_red(user):
    live = user.window.demonstration
    until(lambda: "Key and examples" in live.theft.accessibleDescription())
    for turn, words in (("Wrong key", "wrap's offset"), ("Stolen key", "Someone else"), ("Reissue", "is cancelled")):
        user.clicks(turn)
        user.sees(words)
        assert live.verdict.headline.property("tone") == "good"
        assert live.verdict.gauge.isVisible()
        assert live.verdict.gauge.visibleRegion().boundingRect().width() > 150
        assert ", threshold 0." in live.verdict.gauge.accessibleName()
    user.clicks("Wrong key")
    picks(user, "Protection", "R and d")
    user.sees("The paper's d makes templates long")
    live.m.slider.setValue(2)
    user.sees("Of 100 more wrong keys")


def test_a_volunteer_outlasts_a_change_of_engine_and_is_forgotten_on_leaving(user, volunteer, tmp_path):
    live = user.window.demonstration
    volunteer(PEOPLE[2])
    user.picks_from_menu("Owner", "Volunteer")
    until(lambda: owner_shown(live) == (480, 640, 3))
    before = live.scene
    picks(user, "Engine", "face-builtin")
    until(lambda: live.state.engine.name == "face-builtin" and live.scene is not before)
    assert owner_shown(live) == (480, 640, 3)
    user.window.left()
    assert (live.state, live.scene, live.steps.pictures, live.theft.pictures) == (None, None, [], [])
    assert [path.suffix for path in tmp_path.iterdir()] == [".avi"]


def test_with_no_camera_the_cause_is_told_and_the_capture_can_be_tried_again(user, volunteer):
    user.picks_from_menu("Impostor", "Volunteer")
    user.find(QAbstractButton, "Try again")
    assert "camera" in user.words()
    volunteer(PEOPLE[3])
    user.clicks("Try again")
    until(lambda: user.window.cast.staged.cast["impostor"].picture.shape == (480, 640, 3))


def test_a_file_plays_the_impostor_and_a_bad_one_is_named(user):
    user.clicks("Stolen key")
    user.picks_from_menu("Impostor", "Files…")
    user.chooses_path(SAMPLE_FACES / "CREDIT.md")
    user.sees("CREDIT.md")
    user.picks_from_menu("Impostor", "Files…")
    user.chooses_path(photos(PEOPLE[0])[1])
    user.sees("Got in")


def test_the_next_sample_owner_keeps_a_volunteer_as_the_impostor(user, volunteer):
    cast = user.window.cast
    volunteer(PEOPLE[3])
    user.picks_from_menu("Impostor", "Volunteer")
    until(lambda: cast.staged.cast["impostor"].picture.shape == (480, 640, 3))
    before = cast.staged
    user.picks_from_menu("Owner", "Next sample")
    until(lambda: cast.staged is not before)
    assert cast.staged.cast["impostor"] is before.cast["impostor"]


def test_the_presenter_steps_from_the_keyboard_with_an_equation_in_large_type(user):
    user.clicks("Present")
    presenter = user.window.presenter
    audience = User(presenter)
    until(presenter.isActiveWindow)
    assert presenter.isFullScreen()
    audience.find(QAbstractButton, "Leave").setFocus()
    for number, slide in enumerate(SLIDES):
        audience.sees(slide.title)
        until(lambda: presenter.strip.pictures)
        assert presenter.equation.isVisible()
        assert presenter.equation.text()
        assert presenter.title.fontInfo().pixelSize() > 1.8 * user.window.fontInfo().pixelSize()
        audience.presses(Qt.Key.Key_Space if number % 2 else Qt.Key.Key_PageDown)
    assert audience.find(QComboBox, "Engine").currentText() == "face-pixels"
    audience.find(QLineEdit, "Name").setFocus()
    audience.presses("Ada Okafor")
    assert presenter.borrowed.name.text() == "Ada Okafor"
    audience.picks_from_menu("Add", "A folder of people…")
    chooser = until(lambda: isinstance(audience.top, QFileDialog) and audience.top)
    assert chooser.findChild(QLabel).fontInfo().pixelSize() == user.window.fontInfo().pixelSize()
    chooser.reject()
    presenter.activateWindow()
    until(presenter.isActiveWindow)
    audience.presses(Qt.Key.Key_Escape)
    until(lambda: user.window.presenter is None)


def test_the_class_is_enrolled_scored_and_wiped(user, volunteer, tmp_path):
    user.clicks("Class")
    room = user.window.classroom
    for name, person in (("<b>Ada", PEOPLE[0]), ("Wei", PEOPLE[2])):
        volunteer(person)
        user.types("Name", name)
        user.clicks("Enrol")
        until(lambda name=name: name in (member.name for member in room.members[Modality.FACE]))
    user.sees("2 of 2 people match their own template, and 0 of 2 impostor attempts")
    user.sees("<b>Ada")
    until(lambda: room.sheet.placed)
    user.clicks("Wipe the class")
    assert "Ada" not in user.words()
    assert (room.scores, room.sheet.placed, room.members[Modality.FACE]) == (None, [], [])
    assert {path.suffix for path in tmp_path.iterdir()} == {".avi"}


def test_wiping_the_class_leaves_nothing_of_a_volunteer_on_any_slide_or_panel(user, volunteer):
    lab = user.window
    lab.sources.choose(Modality.FACE, SAMPLE_FACES)
    panel = lab.open("preprocessing")
    until(lambda: panel.sheet.placed)
    user.clicks("Live", "Present")
    presenter, lecturer = lab.presenter, User(lab.presenter)
    volunteer(PEOPLE[2])
    lecturer.picks_from_menu("Owner", "Volunteer")
    until(lambda: owner_shown(lab.demonstration) == (480, 640, 3))
    held = [lab.cast.staged.cast[role] for role in ("owner", "attempt")]
    held = [weakref.ref(part) for each in held for part in (each.features, each.media, each.picture)]
    presenter.go(len(SLIDES))
    lecturer.clicks("Wipe the class")
    assert (lab.demonstration.steps.pictures, lab.demonstration.theft.pictures) == ([], [])
    assert (panel.result, panel.sheet.placed, lab.sources.data[Modality.FACE]) == (None, [], None)
    until(lambda: not any(part() is not None for part in held))
    presenter.go(2 - len(SLIDES))
    until(lambda: presenter.strip.pictures)
    assert presenter.strip.pictures[0][1].width() < 640


@pytest.fixture
def visitor(user):
    user.clicks("Exhibit")
    user.types_twice("Exit word", "open day")
    user.clicks("Start")
    shown = until(lambda: user.window.exhibit)
    yield User(shown)
    if user.window.exhibit:
        shown.visit.abandon()
        shown.hide()
        shown.deleteLater()


def test_a_visitor_sees_their_face_protected_stolen_and_reissued_and_then_wiped(visitor, volunteer, tmp_path):
    shown = visitor.window
    visitor.sees("A secret key scrambles")
    assert shown.isFullScreen()
    volunteer(PEOPLE[2])
    visitor.clicks("Try it with my face")
    visitor.sees("1. Protected")
    assert shown.strip.pictures[0][1].width() == 640
    for title in ("2. Stolen", "3. Changed", "4. But guard the key"):
        visitor.clicks("Next")
        visitor.sees(title)
    shown.clock.start(0)
    visitor.sees("Your face is wiped")
    assert (shown.strip.pictures, shown.preview.showing, shown.visit.running) == ([], False, False)
    assert [path.suffix for path in tmp_path.iterdir()] == [".avi"]


@pytest.mark.parametrize("next_in_line", [None, PEOPLE[0]], ids=["nobody", "someone else"])
def test_a_visitor_is_wiped_once_they_have_gone_whoever_comes_next(monkeypatch, tmp_path, next_in_line):
    def frames_of(person):
        return itertools.cycle(read_frames(face_video(tmp_path / f"{person}.avi", person, range(5))))

    own, others = frames_of(PEOPLE[2]), frames_of(next_in_line) if next_in_line else itertools.repeat(EMPTY_ROOM)
    stories, seconds, leaves_at = [], [0.0], [math.inf]

    def frames(*_):
        while seconds[0] < 100:
            seconds[0] += 0.5 if stories else 0.1
            yield next(own if seconds[0] < leaves_at[0] else others)

    def show(steps):
        stories.append(steps)
        leaves_at[0] = seconds[0] + 2 * exhibit.GONE_SECONDS

    monkeypatch.setattr(exhibit, "Camera", lambda *_: nullcontext(SimpleNamespace(frames=frames)))
    monkeypatch.setattr(exhibit, "LOOK_SECONDS", 0)
    exhibit.host_visitor(Live(clock=lambda: seconds[0]), Settings(), show)
    assert len(stories) == 1
    assert seconds[0] - leaves_at[0] == pytest.approx(exhibit.GONE_SECONDS, abs=1)


def test_the_exhibit_outlasts_a_missing_camera_and_only_its_word_leaves_it(user, visitor):
    shown = visitor.window
    assert user.window.isHidden()
    visitor.clicks("Try it with my face")
    visitor.sees("camera")
    visitor.find(QAbstractButton, "Try it with my face")
    for word, stays in (("let me out", True), ("open day", False)):
        assert not shown.close()
        QTest.keyClick(shown, Qt.Key.Key_Escape)
        visitor.types("Exit word", word, enter=True)
        assert (shown.isVisible(), shown.visit.running, user.window.isHidden()) == (stays, False, stays)
        until(lambda: not user.window.exhibit or not shown.findChild(QLineEdit).isVisible())


def test_a_calculator_answers_as_it_is_set_and_saves_a_figure_and_its_table(user, tmp_path):
    panel = user.window.open("privacy")
    user.sees("= 86 templates")
    panel.form.boxes["m"].setValue(400)
    user.sees("= 43 templates")
    user.clicks("Table")
    user.picks_from_menu("Save", "Table…")
    user.chooses_path(tmp_path / "table.csv")
    user.sees("Saved")
    assert panel.table.isVisible()
    assert len((tmp_path / "table.csv").read_bytes().splitlines()) == 1 + len(panel.table.rows)
    user.clicks("Save")
    (figures,) = (menu for menu in panel.findChildren(QMenu) if menu.title() == "One figure")
    figures.parent().close()
    figures.actions()[0].trigger()
    user.chooses_path(tmp_path / "one.svg")
    user.sees("one.svg")
    assert "(figure 4)</text>" in (tmp_path / "one.svg").read_text(encoding="utf-8")


def test_results_for_other_choices_are_marked_and_cannot_be_saved(user):
    user.window.sources.choose(Modality.FACE, SAMPLE_FACES)
    panel = user.window.open("matrix")
    user.clicks("Run")
    user.sees("match their own template")
    assert panel.save.isEnabled()
    picks(user, "Engine", "face-builtin")
    user.sees("These results are for earlier choices")
    assert not panel.save.isEnabled()


def test_a_student_brings_vectors_and_a_scheme_which_only_the_operator_may_run(user, operator, tmp_path):
    write_vectors(tmp_path / "mine.npz", Bench().features(SAMPLE_FACES, "face-builtin")[0])
    (tmp_path / "mine.py").write_text("class Mine:\n def __init__(s, *_): pass\n def protect(s, rows): return -rows")
    user.window.open("matrix")
    user.clicks("Vectors…")
    user.chooses_path(tmp_path / "mine.npz")
    picks(user, "Scheme", "Your own scheme…")
    user.chooses_path(tmp_path / "mine.py")
    user.clicks("Run")
    user.sees("Vectors from mine.npz")
    user.sees("Scheme: Mine")
    operator.clear()
    user.clicks("Run")
    user.sees("only the operator may run one")


def test_a_visitor_to_a_locked_window_replaces_no_file(station, start, tmp_path):
    station.set_operator_passphrase(OPERATOR)
    (theirs := tmp_path / "report.html").write_text("The operator's own")
    user = start()
    until(lambda: user.window.context)
    lab = user.goes_to("lab")
    for target in (theirs, tmp_path / "station" / "store.db"):
        before = target.read_bytes()
        lab.report(target)
        user.sees(target.name)
        assert target.read_bytes() == before


def test_plots_follow_the_theme(user):
    sheet = user.window.open("biohash-bound").sheet
    for scheme in (Qt.ColorScheme.Dark, Qt.ColorScheme.Light):
        theme().apply(scheme)
        until(lambda: sheet.placed and sheet.placed[0][1].pixelColor(0, 0).name() == theme().colours.surface)
    until(lambda: sheet.height() >= sheet.placed[-1][0].bottom())


def test_a_run_can_be_cancelled_and_a_wrong_folder_is_named(user, tmp_path):
    panel = user.window.open("unlinkability")
    panel.start.click()
    panel.progress.cancel.click()
    user.sees("Cancelled.")
    user.window.sources.choose(Modality.FACE, tmp_path)
    user.clicks("Run")
    user.sees("holds no people")


def test_the_report_is_written_from_the_window(user, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "TOPICS", [report.Topic("privacy", (1,))])
    user.clicks("Report…")
    user.chooses_path(tmp_path / "report.html")
    user.sees("The report is ready")
    assert "86 templates" in (tmp_path / "report.html").read_text(encoding="utf-8")
    user.window.report(tmp_path / "absent" / "report.html")
    user.sees("Cannot write")


def test_every_panel_fits_the_smallest_window_names_its_controls_and_is_open_to_a_visitor(user, operator):
    operator.clear()
    lab = user.window
    for name, experiment in EXPERIMENTS.items():
        panel = lab.open(name)
        until(panel.form.isVisible)
        panel.job.abandon()
        assert panel.form.setup() == experiment.setup()
        assert not unnamed(lab)
        assert lab.minimumSizeHint().boundedTo(lab.size()) == lab.minimumSizeHint(), name
