import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from drivers.recorded import BadFile, read_scan
from tests.drivers.recorded.writers import LINES_HZ, field, grid, table_rows, table_text

NODES, _ = grid()
ROWS = table_rows(NODES)
TEXT = table_text(ROWS)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr("drivers.recorded.table._CHUNK_ROWS", 7)  # all but the first go through NumPy, if they can

    def read(text):
        (tmp_path / "scan.csv").write_bytes(text.encode())
        return read_scan(tmp_path / "scan.csv")

    return read


def assert_is_plate(scan):
    np.testing.assert_allclose(scan.patches.nodes_m, NODES, atol=1e-12)
    np.testing.assert_allclose(scan.lines_hz, LINES_HZ)
    np.testing.assert_allclose(scan.velocity, field(NODES), rtol=1e-7)
    assert scan.patches.areas_m2.sum() == pytest.approx(0.12)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.upper().rstrip(),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace(",", ";").replace(".", ","),
        TEXT.replace(",", "\t"),
        TEXT.replace(",", "   "),
        TEXT.replace(",", " , "),
        "Cover 7, scanned at 3 m\n\n" + TEXT.replace("\n", "\n,,,,\n\n"),
        "# " + TEXT,
        '"' + TEXT.replace(",", '","').replace(".", ",").replace("\n", '"\n"')[:-1],
        table_text(ROWS[::-1]),
        table_text([(7, *row, 1) for row in ROWS], "node,x,y,frequency,real,imaginary,remark"),
    ],
    ids=range(12),
)
def test_tables_as_people_save_them(read, text):
    assert_is_plate(read(text))


@pytest.mark.parametrize(
    ("header", "factors"),
    [
        ("x_m,y_m,frequency_hz,velocity_real,velocity_imag", 1),
        ("x,y,frequency,real,imag\nmm,[mm],Hz,mm/s,mm/s", [1e3, 1e3, 1, 1e3, 1e3]),
        ("x [mm],y,frequency,real [m/s],imag\nmm,m,Hz,-,-", [1e3, 1, 1, 1, 1]),
        ("pos_x,pos_y,f,v_re_m_s,v_im_m_s", 1),
        ("X [mm],Y [mm],Freq. (kHz),Real part [mm/s],Imaginary part [mm/s]", [1e3, 1e3, 1e-3, 1e3, 1e3]),
        ("x in cm,y / cm,f/Hz,Re(v) µm/s,Im(v) µm/s", [1e2, 1e2, 1, 1e6, 1e6]),
        ("x,y,freq,real_velocity_mm_per_s,imag_velocity_mm_per_s", [1, 1, 1, 1e3, 1e3]),
    ],
)
def test_headers_with_units(read, header, factors):
    assert_is_plate(read(table_text(np.array(ROWS) * factors, header)))


@pytest.mark.parametrize(("phase", "degrees"), [("phase_deg", True), ("Phase (rad)", False), ("phase", True)])
def test_magnitude_and_phase_of_acceleration(read, phase, degrees):
    values = [(x, y, hz, complex(re, im) * 2j * np.pi * hz) for x, y, hz, re, im in ROWS]
    rows = [(x, y, hz, abs(a), np.angle(a, degrees)) for x, y, hz, a in values]
    assert_is_plate(read(table_text(rows, f"x,y,frequency,magnitude (m/s²),{phase}")))


def test_a_grid_that_stops_short_is_taken_to_be_cut(read):
    whole_rows, rest = ROWS[: 16 * len(LINES_HZ)], ROWS[16 * len(LINES_HZ) : 18 * len(LINES_HZ)]
    with pytest.raises(BadFile, match="last row has 2 of 4 points"):
        read(table_text(whole_rows + rest))
    assert len(read(table_text(rest + whole_rows)).measured) == 18


def test_a_workbook_reads_like_its_csv(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Cover 7"], [], ["x", "y", "frequency\n[Hz]", "real", "imag"], *ROWS):
        book.active.append(row)
    book.save(tmp_path / "scan.xlsx")
    assert_is_plate(read_scan(tmp_path / "scan.xlsx"))


def test_the_unit_of_the_noise_is_not_that_of_the_values(read):
    assert_is_plate(read(table_text([(*row, 2) for row in ROWS], "x,y,f,re,im,noise [um/s]")))


def test_values_may_be_labelled_rms(read):
    scan = read(table_text(ROWS, "x,y,f,real [m/s RMS],imag [m/s RMS]"))
    assert_is_plate(scan)
    assert scan.rms


def test_areas_noise_and_transfer_function(read):
    header = "x,y,frequency,real [(m/s)/N],imag [(m/s)/N],area_mm2,noise [mm/s/N]"
    scan = read(table_text([(*row, 6000, 0.002) for row in ROWS], header))
    assert_is_plate(scan)
    assert scan.transfer
    np.testing.assert_allclose(scan.noise_var, 4e-12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table_text(ROWS[:7] + ROWS[8:]), r"\(0, 0.1, 0\) m has no row for 120 Hz"),
        (table_text([*ROWS, ROWS[3]]), "lines 5 and 102 are duplicate rows"),
        (table_text([*ROWS[:3], (0, 0, 130, np.nan, 0), *ROWS[4:]]), "line 5, column 'real'.*nan"),
        (TEXT + "0.5,0.1", "line 102 has 2 cell"),
        (TEXT + "0,5,0,1,100,1,0\n", "line 102 has 7 cell"),
        (TEXT.replace(",", ";").replace(";140;", ";1,400;"), "one decimal mark"),
        (TEXT.replace("imaginary", "other"), "no column for imaginary"),
        (TEXT.replace("real", "real (dB)"), "'real \\(dB\\)' has an unknown unit"),
        (table_text([(*row, 0) for row in ROWS], "x,y,f,real,imag,re"), "both hold real"),
        (TEXT.replace("\n0.4,", "\n#N/A,"), "line 82, column 'x'.*#N/A"),
        (TEXT.replace("0.3,0.1,120,", "0.3,0.1,-120,"), "line 69, column 'frequency'"),
        (TEXT.replace("0.3,0.1,120,", "0.3,0.1,120,0,"), "line 69 has 6 cell"),
        (TEXT.replace(",", ";").replace("0.3;0.1;120", "0,3;0.1;120"), "line 69 has '0,3': use one decimal mark"),
        (TEXT.replace(",", ";").replace(".", ",").replace("0,3;0,1;120", "0,3;0,1;1.200"), "line 69 has '1.200'"),
        (table_text([(*row, 0.006) for row in ROWS], "x,y,f,re,im,area_mm2"), "adds up to 1.2e-07 m2"),
        (table_text([(*row, 60) for row in ROWS], "x,y,f,re,im,area"), "adds up to 1.2e\\+03 m2"),
        (table_text([(*row, 0.02) for row in ROWS], "x,y,f,re,im,noise"), "more noise than there is signal"),
        (TEXT.encode("utf-16-le").decode(), "save it as UTF-8"),
        (table_text([]), "no rows"),
        ("hello", "neither a universal file"),
        ("", "empty"),
    ],
    ids=range(21),
)
def test_bad_table_names_its_cause(read, text, cause):
    with pytest.raises(BadFile, match=cause):
        read(text)


@settings(deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(kept=st.integers(1, len(ROWS)).filter(lambda rows: rows % len(LINES_HZ)))
def test_a_table_cut_inside_a_point_is_refused(read, kept):
    with pytest.raises(BadFile):
        read(table_text(ROWS[:kept]))
