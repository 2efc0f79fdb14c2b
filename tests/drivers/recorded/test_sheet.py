import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivers.recorded import BadFile
from drivers.recorded.sheet import read_sheet


def read(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_sheet(path)


@pytest.mark.parametrize(
    "text",
    [
        "serial,hardness\nA 1,612.5\n007,-3\n",
        "\ufeffSerial;Hardness\r\nA 1;612,5\r\n007;-3\r\n",
        "Lab report\nDate;2027\n\n;\nSERIAL;Hardness (HV)\nA 1;612,5\n;\n007;−3\n\n",
        "Report;Line A\nserial;hardness\n;HV\nA 1;612.5\n007;-3\n",
        "\tserial\thardness\t\n\tA 1\t612.5\t\n\t007\t-3\t\n",
        'serial,hardness,remark\n"A 1","612,5"\n007,-3\n',
        "serial,hardness\nA 1,612.5\n007,-3\nTotal,609.5\n",
        "serial, hardness\nA 1, 612.5\n# by the second shift\n007, -3\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    sheet = read(tmp_path, text)
    assert sheet.text("serial") == ("A 1", "007")
    assert sheet.numbers("hardness").tolist() == [612.5, -3]


def test_a_workbook_reads_like_its_csv(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Lab report"], [], [None, "Serial", "Hardness [HV]"], [None, "A1", 612.125], [None, 7, 3]):
        book.active.append(row)
    book.save(tmp_path / "table.xlsx")
    sheet = read_sheet(tmp_path / "table.xlsx")
    assert (sheet.text("serial"), sheet.numbers("hardness").tolist(), sheet.lines) == (
        ("A1", "7"),
        [612.125, 3],
        (4, 5),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("serial;cycles\nA;12.000\nB;500\n", "line 2.*'12.000' may separate decimals or thousands"),
        ('serial,cycles\nA,"12,000"\nB,500\n', "line 2.*decimals or thousands"),
        ("serial,cycles\nA,1\nB,n/a\nC,3\n", "line 3.*expected a number, found 'n/a'"),
        ("serial,cycles\nA,1\nB,\n", "line 3.*expected a number"),
        ("serial,cycles\nA,1,5\nB,2\nC,2\n", "line 2 has 3 cells"),
        ("serial,cycles\nA,#DIV/0!\nB,2\n", "line 2.*expected a number"),
        ("serial,cycles\nA,\nB,2\nC,3\n", "line 2.*expected a number"),
        ("serial,cycles\nA,many\nA,2\n", "line 2.*expected a number"),
        ("cycles\nNaN\n2\n", "line 2.*expected a number"),
        ("serial,load\nA,1\n", "no column 'cycles'; there are serial, load"),
        ("Cycles,CYCLES\n1,2\n", "both hold cycles"),
        ("serial,cycles\n", "no numbers"),
        ("serial,cycles\nA,1\n".encode("utf-16"), "UTF-8"),
        (b"PK\3\4 cut short", "not a whole .xlsx"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, message):
    with pytest.raises(BadFile, match=message):
        read(tmp_path, text).numbers("cycles")


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("drivers.recorded.workbook.MAX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(2 * 10**6))
    with pytest.raises(BadFile, match="unpacks to over 1 MB"):
        read_sheet(tmp_path / "big.xlsx")


def test_cells_are_counted_with_the_empty_ones_before_them(tmp_path, monkeypatch):
    monkeypatch.setattr("drivers.recorded.workbook.MAX_CELLS", 1000)
    book = openpyxl.Workbook()
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(BadFile, match="over 1,000 cells"):
        read_sheet(tmp_path / "far.xlsx")


def test_a_hidden_worksheet_is_passed_over(tmp_path):
    book = openpyxl.Workbook()
    for sheet, value in ((book.active, 1), (book.create_sheet(), 2)):
        sheet["A1"], sheet["A2"] = "hardness", value
    book.active, book.worksheets[0].sheet_state = 1, "hidden"
    book.save(tmp_path / "table.xlsx")
    assert read_sheet(tmp_path / "table.xlsx").numbers("hardness").tolist() == [2]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text('ab1.,;\t "#\n', max_size=40))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text):
    try:
        sheet = read(tmp_path_factory.getbasetemp(), text)
        assert all(len(sheet.numbers(title)) == len(sheet.lines) for title in sheet.columns)
    except BadFile as error:
        assert "table.csv" in str(error)
