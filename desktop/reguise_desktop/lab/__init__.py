"""The Lab screen: a live demonstration, a presenter, the class's scores, and a panel for each experiment."""

from reguise_desktop.lab.screen import LabScreen

__all__ = ["LabScreen"]
