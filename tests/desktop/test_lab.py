from unittest.mock import Mock

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QSlider

from reguise.engines.catalogue import Modality
from reguise.errors import NotAcquired
from reguise.lab import report
from reguise.lab.catalogue import EXPERIMENTS
from reguise.lab.demonstration import Demonstration
from reguise_desktop.lab import LabScreen
from reguise_desktop.theme import theme
from support.faces import PEOPLE, face_video

WAIT = 60_000


@pytest.fixture
def lab(qtbot):
    qtbot.addWidget(screen := LabScreen())
    screen.resize(828, 600)
    screen.show()
    qtbot.waitUntil(lambda: screen.demonstration.scene is not None, timeout=WAIT)
    return screen


def scene_after(qtbot, live, action):
    with qtbot.waitSignal(live.showing.succeeded, timeout=WAIT):
        action()
    return live.scene


def test_a_lecturer_shows_each_attempt_on_the_samples(qtbot, lab):
    live = lab.demonstration
    assert live.verdict.text() == "Accepted"
    qtbot.waitUntil(lambda: "88 fresh keys" in live.theft.accessibleDescription(), timeout=WAIT)
    for turn in ("wrong-key", "reissue"):
        assert scene_after(qtbot, live, live.turns.buttons[turn].click).score < -1e6
        assert live.verdict.text() == "Rejected"
    assert scene_after(qtbot, live, live.translation.click).score > -1
    scene_after(qtbot, live, lambda: live.slider.setValue(20))
    assert live.state.m == 20
    assert scene_after(qtbot, live, lambda: live.modality.choose("voice")).steps[0].caption == "Microphone"


def test_a_volunteer_is_shown_and_then_forgotten(qtbot, lab, tmp_path, monkeypatch):
    monkeypatch.setenv("REGUISE_CAMERA", str(face_video(tmp_path / "camera.avi", PEOPLE[2], range(5))))
    live = lab.demonstration
    assert scene_after(qtbot, live, live.volunteer.click).steps[0].pixels.shape == (480, 640, 3)
    assert live.again.isVisible()
    lab.left()
    assert (live.state, live.scene, live.steps.pictures, live.theft.pictures) == (None, None, [], [])
    assert [path.name for path in tmp_path.iterdir()] == ["camera.avi"]


def test_a_volunteer_whose_attempt_fails_need_not_enrol_again(qtbot, lab, tmp_path, monkeypatch):
    video = face_video(tmp_path / "camera.avi", PEOPLE[2], range(5))
    monkeypatch.setenv("REGUISE_CAMERA", str(video))
    live = lab.demonstration
    with monkeypatch.context() as patch, qtbot.waitSignal(live.attempting.failed, timeout=WAIT):
        patch.setattr(Demonstration, "with_attempt", Mock(side_effect=NotAcquired("Nobody is there.")))
        live.volunteer.click()
    assert live.banner.text == "Nobody is there."
    assert scene_after(qtbot, live, live.again.click).steps[0].pixels.shape == (480, 640, 3)


def test_with_no_camera_the_sample_stays_and_the_cause_is_told(qtbot, lab, tmp_path, monkeypatch):
    monkeypatch.setenv("REGUISE_CAMERA", str(tmp_path / "absent"))
    live = lab.demonstration
    with qtbot.waitSignal(live.enrolling.failed, timeout=WAIT):
        live.volunteer.click()
    assert "camera" in live.banner.text.lower()
    assert live.steps.isVisible()


def test_a_calculator_answers_as_it_is_set_and_saves_its_plot_and_table(qtbot, lab, tmp_path):
    panel = lab.open("privacy")
    qtbot.waitUntil(lambda: "= 86 templates" in panel.finding.text(), timeout=WAIT)
    panel.form.boxes["m"].setValue(400)
    qtbot.waitUntil(lambda: "= 43 templates" in panel.finding.text(), timeout=WAIT)
    for save, name in ((panel.save_plot, "plot.svg"), (panel.save_table, "table.csv")):
        with qtbot.waitSignal(panel.saving.succeeded, timeout=WAIT):
            save(tmp_path / name)
    assert "<svg" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert len((tmp_path / "table.csv").read_bytes().splitlines()) == 1 + panel.table.rowCount()


def test_plots_follow_the_theme(qtbot, lab):
    sheet = lab.open("privacy").sheet

    def ground():
        return sheet.placed and sheet.placed[0][1].pixelColor(0, 0).name() == theme().colours.surface

    for scheme in (Qt.ColorScheme.Dark, Qt.ColorScheme.Light):
        theme().apply(scheme)
        qtbot.waitUntil(lambda: bool(ground()), timeout=WAIT)
    qtbot.waitUntil(lambda: sheet.height() >= sheet.placed[-1][0].bottom(), timeout=WAIT)


def test_a_run_can_be_cancelled_and_a_wrong_folder_is_named(qtbot, lab, tmp_path):
    panel = lab.open("unlinkability")
    with qtbot.waitSignal(panel.job.failed, timeout=WAIT):
        panel.start.click()
        panel.progress.cancel.click()
    assert panel.banner.text == "Cancelled."
    lab.folders.choose(Modality.FACE, tmp_path)
    with qtbot.waitSignal(panel.job.failed, timeout=WAIT):
        panel.start.click()
    assert "holds no people" in panel.banner.text


def test_the_report_is_written_from_the_window(qtbot, lab, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "EXPERIMENTS", {"privacy": EXPERIMENTS["privacy"]})
    with qtbot.waitSignal(lab.reporting.succeeded, timeout=WAIT):
        lab.report(tmp_path / "report.html")
    assert "86 templates" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "ready" in lab.banner.text
    with qtbot.assertNotEmitted(lab.reporting.progressed), qtbot.waitSignal(lab.reporting.failed, timeout=WAIT):
        lab.report(tmp_path / "absent" / "report.html")
    assert "Cannot write" in lab.banner.text


def test_every_panel_fits_the_smallest_window_and_names_its_controls(lab):
    for name, experiment in EXPERIMENTS.items():
        panel = lab.open(name)
        panel.job.abandon()
        assert panel.form.setup() == experiment.setup()
    assert lab.minimumSizeHint().boundedTo(lab.size()) == lab.minimumSizeHint()
    controls = [
        each for kind in (QAbstractButton, QAbstractSpinBox, QComboBox, QSlider) for each in lab.findChildren(kind)
    ]
    assert all(each.accessibleName() for each in controls if each.focusPolicy() != Qt.FocusPolicy.NoFocus)
