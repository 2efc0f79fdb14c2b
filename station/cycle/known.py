"""Values of reference parts that were measured some other way, such as their hardness or their dimensions."""

import re
from collections.abc import Mapping
from pathlib import Path

from drivers.recorded import BadFile
from drivers.recorded.layout import without_unit
from drivers.recorded.sheet import read_sheet
from station.errors import BadInput

Known = Mapping[str, Mapping[str, float]]  # by serial, then by quantity


def read_known(path: Path) -> Known:
    """From a table with a column `serial`. "Residual stress (MPa)" is the quantity `residual_stress`."""
    try:
        sheet = read_sheet(path)
        serials = sheet.text("serial")
        # A column of remarks holds no value. One with a mistyped number among others is a fault.
        titles = [title for title in sheet.numeric if title != sheet.find("serial")]
        columns = {_name(without_unit(title)): sheet.numbers(title).tolist() for title in titles}
        if (title := sheet.find("specimen")) and title not in titles:  # named, rather than numbered
            titles.append(title)
            columns["specimen"] = [float(sheet.text(title).index(name)) for name in sheet.text(title)]
    except BadFile as error:
        raise BadInput(str(error)) from error
    if not columns:
        raise BadInput(f"{path}: no column beside the serial holds numbers")
    if len(columns) < len(titles):
        raise BadInput(f"{path}: two of the columns {', '.join(titles):.300} hold the same quantity; keep one")
    known: dict[str, dict[str, float]] = {}
    for row, (line, serial) in enumerate(zip(sheet.lines, serials, strict=True)):
        if serial in known:
            raise BadInput(f"{path}: line {line}: the serial {serial} is given twice")
        known[serial] = {name: values[row] for name, values in columns.items()}
    return known


def known_value(known: Known, serial: str, quantity: str, unit: str) -> float:
    """A title may also end in the unit without brackets, as in "Length mm"."""
    if not (values := known.get(serial)):
        why = f"the table lists {', '.join(known):.200}" if known else "give a table of known values"
        raise BadInput(f"the {quantity} of {serial} is not known: {why}")
    for name in (quantity, _name(f"{quantity} {unit}")):
        if name in values:
            return values[name]
    raise BadInput(f"the {quantity} of {serial} is not known: there are only values for {', '.join(values):.200}")


def _name(title: str) -> str:
    return re.sub(r"\W+", "_", title.lower()).strip("_")
