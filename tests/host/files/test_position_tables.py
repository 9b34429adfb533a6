import numpy as np
import pytest

from shadowloc.errors import ShadowlocError
from shadowloc.files.position_tables import read_positions
from shadowloc.recording import Recording
from tests.host.files.saved_forms import FORMS

NONE = [np.nan, np.nan]
RECORDING = Recording(10 + 0.5 * np.arange(5), np.full((5, 1, 3, 3), -50), (1, 2, 3), (11,), name="walk")


@pytest.fixture
def read(tmp_path):
    def of(content):
        (tmp_path / "own.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_positions(tmp_path / "own.csv", RECORDING)

    return of


@pytest.mark.parametrize("form", FORMS)
def test_each_round_takes_the_nearest_row_within_half_a_round(read, form):
    text = "time_s,x_cm,y_cm\n12.0,50,60\n9.99,150,250\n10.4,0,0\n10.52,300,-20\n11.0,,\n"
    expected = [[[1.5, 2.5]], [[3, -0.2]], [NONE], [NONE], [[0.5, 0.6]]]
    np.testing.assert_allclose(read(FORMS[form](text)), expected)


def test_several_people_and_nobody(read):
    xy_m = read("time_s,person,x_m,y_m\n10,Ann,1,2\n10.5,,,\n10,Bo,3,4\n")
    np.testing.assert_array_equal(xy_m[:2], [[[1, 2], [3, 4]], [NONE, NONE]])
    assert np.isnan(read("time_s,x_m,y_m\n10,,\n")).all()


def test_rows_beyond_the_recording_are_remarked_on(read, caplog):
    read("time_s,x_m,y_m\n10,1,2\n12.1,1,2\n")
    assert not caplog.text
    read("time_s,x_m,y_m\n0,1,2\n10,1,2\n")
    assert "runs from 0 to 10 s, and walk from 10 to 12 s" in caplog.text


@pytest.mark.parametrize(
    "text, message",
    [
        ("time_s,x_m,y_m\n10,1,2\n10,1,3\n", "line 3: has the time of another row"),
        ("time_s,x_m,y_m\n10000,1,2\n10500,1,3\n", "no row at the time of a round"),
        ("time_s,x_m,y_m\n10,1,2\n10.5,1,\n", "line 3: y_m is empty"),
        ("time_s,x_m,y_m\n10,1,2\n,1,2\n", "line 3: a row needs time_s"),
        ("time_s,x,y\n10,1,2\n", "column x has no unit"),
        ("x_m,y_m\n1,2\n", "no header with a column such as time_s"),
        ("time_s,person,x_m,y_m\n" + "".join(f"10,{n},1,2\n" for n in range(9)), "more than 8 people"),
    ],
)
def test_what_is_ambiguous_is_refused(read, text, message):
    with pytest.raises(ShadowlocError, match=message):
        read(text)
