from datetime import date, timedelta

import pytest

from reguise_desktop.activity import chart, screen
from support.stations import PIN, enroll
from support.windows import csv_rows, until

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def ten_days(station, clock):
    """Ada came ten days ago and today. Bo failed three times today."""
    clock(-10 * 86_400)
    for number, name in enumerate(("Ada", "Bo")):
        station.enroll(name, "pin", pin=PIN, number=f"0{number}")
    station.verify("Ada", "pin", pin=PIN)
    clock(10 * 86_400)
    for name, pin in (("Ada", PIN), *[("Bo", "000000")] * 3):
        station.verify(name, "pin", pin=pin)


def test_activity_is_paged_and_filtered_and_the_export_holds_every_match(start, station, tmp_path, monkeypatch):
    monkeypatch.setattr(screen, "PAGE", 20)
    enroll(station, "Zoë")
    for days in range(1, 46):
        station.config("activity-days", days)
    user = start()
    table = user.goes_to("activity").table
    until(lambda: len(table.rows) == 20)
    until(lambda: table.scrollToBottom() or len(table.rows) == 46)
    assert "Keep activity for: 45 days" in user.reads("Activity")[0]
    user.types("Search the activity", "zoe")
    user.finds_rows("Activity", "Enrol: voice | Zoë | Done | The voice paper's method")
    user.types("Search the activity", "")
    user.picks("Action", "Setting")
    user.saves(tmp_path / "log.csv", "Export CSV…")
    user.sees("Exported 45 events")
    assert len(csv_rows(tmp_path / "log.csv")) == 45


def test_a_narrow_window_shows_each_detail_in_full_under_its_row(start, ten_days):
    user = start()
    table = user.goes_to("activity").table
    user.finds_rows("Activity", *["The PIN does not match."] * 3, "Ada", "Ada", "Bo", "Ada")
    needed = table.fontMetrics().horizontalAdvance("The PIN does not match.")
    assert table.columnWidth(4) > needed
    user.window.resize(700, 900)
    until(lambda: table.isColumnHidden(4))
    line = table.second_line(0)
    assert line.width() > 2 * needed
    assert line.height() >= table.fontMetrics().height()
    shown = table.viewport().grab(line.adjusted(0, 0, 0, -2)).toImage()
    assert len({shown.pixel(x, shown.height() // 2) for x in range(needed)}) > 2
    user.window.resize(1024, 600)
    until(lambda: not table.isColumnHidden(4))


def test_activity_is_filtered_by_day(start, ten_days):
    user = start()
    user.goes_to("activity")
    user.picks("Period", "Last 7 days")
    user.finds_rows("Activity", "Bo", "Bo", "Bo", "Ada")
    user.picks("Period", "Choose days")
    user.types("Last day", str(date.today() - timedelta(days=2)), enter=True)
    user.finds_rows("Activity", "Accepted", "Enrol", "Enrol")
    user.types("First day", str(date.today()), enter=True)
    user.sees("is after the last")


def test_the_report_counts_charts_and_exports_and_leads_to_who_should_enrol_again(start, ten_days, tmp_path):
    user = start()
    report = user.goes_to("report")
    user.finds_rows("By person", "Ada (00) | 2 | 0.0 | 0", "Bo (01) | 0 | 0.0 | 3")
    user.sees("The PIN does not match.")
    assert [span.value for span in report.chart.spans] == [0] * 19 + [1] + [0] * 9 + [1]
    user.clicks("Refusals")
    assert [span.value for span in report.chart.spans] == [0] * 29 + [3]
    user.picks("Period", "Today")
    user.finds_rows("By person", "Ada (00) | 1", "Bo")
    user.saves(tmp_path / "report.csv", "Export CSV…")
    user.sees("Exported")
    total = csv_rows(tmp_path / "report.csv")[0]
    assert (total["visits"], total["refusals"]) == ("1", "3")
    user.clicks("Print…")
    user.reads_paper("Report of visits", "Should enrol again", "Bo (01)")
    user.saves(tmp_path / "report.pdf", "Save…")
    user.sees("Saved")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    user.clicks("Close", "Open Bo (01)")
    user.sees("3 failures")


@pytest.mark.parametrize("days", [1, 100, 101, 3650])
def test_a_chart_of_any_period_keeps_every_day_in_a_bounded_number_of_bars(days):
    first = date(2027, 1, 1)
    every = [first + timedelta(days=n) for n in range(days)]
    bars = chart.spans(dict.fromkeys(every, 1), first, every[-1])
    assert (sum(bar.value for bar in bars), bars[-1].last) == (days, every[-1])
    assert len(bars) <= chart.MOST_BARS
