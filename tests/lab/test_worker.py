import multiprocessing
import os
import time

import pytest

from reguise.errors import Cancelled
from reguise.lab import EXPERIMENTS
from reguise.lab.output import report
from reguise.lab.output.worker import Worker


def nap(seconds, progress):
    progress(0.5)
    time.sleep(seconds)
    return seconds, os.getpid()


def test_outcomes_come_in_order_from_another_process_and_stop_quietly_at_a_failure(capfd):
    with Worker(nap, [0, 0.01, -1, 0]) as worker:
        naps, processes = zip(*worker.outcomes(lambda: None), strict=True)
    assert (naps, worker.done, capfd.readouterr().err) == ((0, 0.01), 2.5 / 4, "")
    assert os.getpid() not in processes


def test_cancelling_ends_the_process():
    def waiting():
        if worker.done:
            raise Cancelled

    with pytest.raises(Cancelled), Worker(nap, [3600]) as worker:
        worker.outcomes(waiting)
    assert not multiprocessing.active_children()


def test_a_second_process_writes_the_same_report(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "EXPERIMENTS", {name: EXPERIMENTS[name] for name in ("biohash-bound", "preprocessing")})
    report.write_report(tmp_path / "one.html")
    drawn_here, real = [], report._images
    monkeypatch.setattr(report, "_images", lambda result: drawn_here.append(result.title) or real(result))
    report.write_report(tmp_path / "two.html", second_process=True)
    assert drawn_here == ["Preprocessing"]
    assert (tmp_path / "one.html").read_bytes() == (tmp_path / "two.html").read_bytes()
