"""The names that the manual documents. Each is imported on first use, so that the command line starts quickly."""

from .capture.recordings import Recording as Recording
from .engines.base import Guidance as Guidance
from .engines.live import Live as Live
from .errors import Cancelled as Cancelled
from .errors import Cause as Cause
from .errors import ReguiseError as ReguiseError
from .station.attempts.policy import Attempt as Attempt
from .station.attempts.policy import Outcome as Outcome
from .station.facade import Station as Station
from .station.history.activity import Event as Event
from .station.members.people import Enrolment as Enrolment
from .station.members.people import Person as Person
