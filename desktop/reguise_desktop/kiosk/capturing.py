"""Live captures on the kiosk's screen, and the camera that it holds open between a first key and a capture."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from reguise.errors import ReguiseError
from reguise.frontend import Camera, Factor, Guidance, Live, LiveFor, Modality
from reguise_desktop.jobs import Task
from reguise_desktop.kiosk.machine import Machine, State
from reguise_desktop.kiosk.notice import Actions
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.kiosk.wording import Message
from reguise_desktop.language import tr
from reguise_desktop.theme import Tone

_WITH_CAMERA = {State.NAMING, State.PLANNING, State.ASKING_PIN, State.SEARCHING, State.CHECKING}


class Capturing(QObject):
    def __init__(self, machine: Machine, pages: Pages) -> None:
        super().__init__(machine)
        self.modality = Modality.FACE
        """That of the latest capture."""
        self._machine, self._pages = machine, pages
        self._camera: Camera | None = None
        self._camera_name = ""
        machine.job.reported.connect(self._heard)
        machine.changed.connect(self._state_changed)

    def wake_camera(self) -> Camera:
        """A camera takes a second or so to start, which passes while a name or a PIN is typed."""
        if self._camera and (self._camera.failed or self._camera_name != self._pages.settings.camera):
            self.release_camera()
        if self._camera is None:
            self._camera_name = self._pages.settings.camera
            self._camera = Camera(self._camera_name, self._pages.view.preview.show_frame).open()
        return self._camera

    def release_camera(self) -> None:
        if self._camera:
            self._camera.close()
            self._camera = None

    def run(
        self,
        first: Factor,
        work: Callable[[LiveFor], object],
        then: Callable[..., object],
        otherwise: Callable[[ReguiseError], object] | None = None,
        actions: Actions | None = None,
    ) -> None:
        """Run `work` as the state's job, and show each capture that it starts. A face always comes first."""
        camera, show_frame = self.wake_camera() if first is Modality.FACE else None, self._pages.view.preview.show_frame
        speaking = self._pages.sounds.is_speaking

        def capture(task: Task) -> object:
            def live(modality: Modality) -> Live:
                task.report(modality)
                paused = speaking if modality is Modality.VOICE else None
                return Live(show_frame, task.report, task.cancel, camera, paused=paused)

            return work(live)

        if isinstance(first, Modality):
            self._show(first, actions or {})
        else:
            self._pages.show_message(Message("pin", Tone.ACCENT, tr("One moment…")))
        self._machine.run(capture, then, otherwise)

    def _show(self, modality: Modality, actions: Actions) -> None:
        self.modality = modality
        if modality is not Modality.FACE:
            self.release_camera()
        self._pages.show_capture(modality, actions, enrolling=self._machine.state is State.ENROLLING)

    def _heard(self, news: object) -> None:
        if isinstance(news, Guidance):
            self._pages.guide(news)
        elif isinstance(news, Modality) and news is not self.modality:
            self._show(news, {})

    def _state_changed(self, state: State) -> None:
        self._pages.view.stop()
        if state not in _WITH_CAMERA:
            self.release_camera()
