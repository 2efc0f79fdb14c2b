"""Progress and verdicts, for people or as JSON."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from station.cli.status import printable
from station.cycle.events import Entered, Event, Progress, StepBegan
from station.erp.quantity import level_name
from station.records.paper import PaperRecord
from station.records.record import BandRecord, Check, CycleRecord, ErpRecord, Verdict

VERDICT_STYLES = {
    Verdict.PASS: "bold green",
    Verdict.FAIL: "bold red",
    Verdict.INCONCLUSIVE: "bold yellow",
    Verdict.ABORTED: "bold magenta",
    Verdict.ERROR: "bold magenta",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means a failed part


class Display:
    """Results go to standard output. Progress goes to standard error, if that is a terminal."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.console = _Console(markup=False, emoji=False, highlight=False)
        self._errors = _Console(stderr=True)
        self._status = self._errors.status("", spinner="line", refresh_per_second=5)

    def say(self, text: str = "", style: str = "") -> None:
        if not self.as_json:
            self.console.print(Text(printable(text), style), soft_wrap=True)

    @contextmanager
    def working(self, text: str) -> Iterator[None]:
        self._show(text)
        if self._errors.is_terminal:
            self._status.start()
        try:
            yield
        finally:
            self._status.stop()

    def progress(self, share: float, message: str) -> None:
        self._show(message)

    def listen(self, event: Event) -> None:
        if isinstance(event, Progress):
            risk = "" if event.risk is None else f", risk {_risk(event.risk)}"
            effort = _effort(event) if event.step == "erp" else f"{event.step}, {event.points} readings"
            self._show(f"{event.serial}: {effort}{risk}")
        elif isinstance(event, StepBegan):
            self._show(f"{event.serial}: {event.step}")
        elif isinstance(event, Entered):
            self._show(f"{event.serial}: {event.state}")

    def verdict(self, record: CycleRecord) -> None:
        if self.as_json:
            print(record.to_json(), flush=True)
            return
        source = "SIMULATED bench" if record.simulated else record.replayed_file or "bench"
        self.say(f"{record.serial}  (recipe {record.recipe}, {source})", "bold")
        if record.erp and record.erp.bands:
            self.console.print(_band_table(record.erp))
            for line in _erp_summary(record.erp):
                self.say(line)
            if paper := record.erp.paper:
                self.say(f"The paper's method, on {paper.points} points; its risk is not calibrated")
                self.console.print(_paper_table(record.erp.bands, paper))
        if others := [check for check in record.checks if check.step != "erp"]:
            self.console.print(_check_table(others))
        self.say(f"{record.verdict.upper()}: {record.reason}", VERDICT_STYLES[record.verdict])
        self.say()

    def _show(self, text: str) -> None:
        self._status.update(Text(printable(text)))


def table(*headers: str) -> Table:
    """Right-aligned columns. In a narrow terminal a cell wraps, since a number cut short would mislead."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        result.add_column(header, justify="right", overflow="fold")
    return result


def edges(low_hz: float | None, high_hz: float | None) -> str:
    return f"{low_hz:.6g}-{high_hz:.6g}"


def decibels(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def limits(lower_db: float | None, upper_db: float | None) -> str:
    return f"up to {decibels(upper_db)}" if lower_db is None else f"{lower_db:.2f} to {decibels(upper_db)}"


def _band_table(erp: ErpRecord) -> Table:
    bands = table(
        "Band, Hz", f"{level_name(erp.quantity, erp.weighting)}, dB", "95 % interval", "Limits, dB", "Risk", ""
    )
    for band in erp.bands:
        remark = _remark(band)
        bands.add_row(
            "Overall" if band.overall else edges(band.low_hz, band.high_hz),
            decibels(band.level_db),
            " to ".join(map(decibels, band.ci95_db)),
            limits(band.lower_limit_db, band.limit_db),
            _risk(band.risk),
            remark,
            style="red" if remark else "",
        )
    return bands


def _paper_table(bands: tuple[BandRecord, ...], paper: PaperRecord) -> Table:
    rows = table("Band, Hz", "Level, dB", "95 % interval", "Stated risk", "Noise share")
    for band, found in zip(bands, paper.bands, strict=True):
        interval = " to ".join(map(decibels, found.ci95_db))
        figures = decibels(found.level_db), interval, _risk(found.risk), f"{found.noise or 0:.2g}"
        rows.add_row(edges(band.low_hz, band.high_hz), *figures)
    return rows


def _check_table(checks: list[Check]) -> Table:
    def number(value: float | None) -> str:
        return "-" if value is None else f"{value:.5g}"

    rows = table("Check", "Value", "95 % interval", "Limits", "Risk", "")
    for check in checks:
        lower, upper = number(check.lower_limit), number(check.upper_limit)
        remark = "outside" if check.excess > 0 else ""
        rows.add_row(
            Text(printable(check.name)),
            Text(printable(f"{number(check.value)} {check.unit}".rstrip())),
            " to ".join(map(number, check.ci95)) if check.ci95 else "-",
            f"up to {upper}" if lower == "-" else f"from {lower}" if upper == "-" else f"{lower} to {upper}",
            _risk(check.risk),
            remark,
            style="red" if remark else "",
        )
    return rows


def _remark(band: BandRecord) -> str:
    if band.level_db is None:
        return "invalid"
    if band.limit_db is not None and band.level_db > band.limit_db:
        return "over"
    return "under" if band.lower_limit_db is not None and band.level_db < band.lower_limit_db else ""


def _erp_summary(erp: ErpRecord) -> Iterator[str]:
    yield f"{_effort(erp)}, {'taught' if erp.taught else 'untaught'}; risk {_risk(erp.risk)}"
    reach = f"{erp.reachable_share or 0:.0%} of the surface is reachable"
    if erp.smallest_patch_m is None:
        yield f"Not screened for loose patches; {reach}"
    else:
        yield f"Screened for loose patches from {1000 * erp.smallest_patch_m:.0f} mm across; {reach}"
    if erp.unusualness and erp.unusualness.score is not None:
        band = erp.bands[erp.unusualness.band]
        where = ", ".join(f"{metres or 0:.3f}" for metres in erp.unusualness.position_m)
        yield (
            f"Unusualness {erp.unusualness.score:.2f} (1 is typical), "
            f"most in {edges(band.low_hz, band.high_hz)} Hz at ({where}) m"
        )


def _effort(done: Progress | ErpRecord) -> str:
    return f"{done.points} points, {done.glances} glances, {done.laser_s or 0:.1f} s of laser time"


def _risk(risk: float | None) -> str:
    if risk is None:
        return "-"
    return "<1e-06" if risk < 1e-6 else f"{risk:.3g}"
