from pathlib import Path

import numpy as np
import pytest

from shadowloc.errors import ShadowlocError
from shadowloc.files.truths import find_truth, read_points, read_truth, truth_path, write_truth
from shadowloc.room.layouts import rectangle_site
from shadowloc.truth import Span, Truth
from tests.host.files.saved_forms import FORMS, save

SITE = rectangle_site(6, 6, 4)
HEADER = "start_s,end_s,x_m,y_m,to_x_m,to_y_m\n"
TEXT = HEADER + "0,40,,,,\n56,64.5,1,2.5,3,4\n60,70,5,5,,\n"
TRUTH = Truth((Span(0, 40), Span(56, 64.5, (1, 2.5), (3, 4)), Span(60, 70, (5, 5))))


@pytest.mark.parametrize("form", FORMS)
def test_truth_in_any_saved_form(tmp_path, form):
    assert read_truth(save(tmp_path / "t.csv", FORMS[form](TEXT)), SITE) == TRUTH


def test_rows_may_leave_off_their_empty_cells(tmp_path):
    assert read_truth(save(tmp_path / "t.csv", HEADER + "0,40\n56,64.5,1,2.5,3,4\n60,70,5,5"), SITE) == TRUTH


def test_truth_is_written_plainly(tmp_path):
    write_truth(tmp_path / "t.csv", TRUTH)
    assert (tmp_path / "t.csv").read_text() == TEXT


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("80,90,250,310,,\n", r"\(250, 310\) m is far outside the site"),
        ("80,90,1,1,1,-3\n", "far outside the site"),
        ("80,90,1\n", "y_m is empty"),
        ("80\n", "needs both start_s and end_s"),
        ("90,80,1,1,,\n", "must be later"),
        ("80,90,,,1,1\n", "not where it starts"),
        ("30,45,1,1,,\n", "overlaps line 2, but one of them says that nobody is there"),
        ("60,70,5,5,,\n", "repeats line 4"),
        ("80,90", "cut short"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    with pytest.raises(ShadowlocError, match=rf"t\.csv, line 5: .*{message}"):
        read_truth(save(tmp_path / "t.csv", TEXT + row), SITE)


def test_the_truth_lies_beside_its_recording(tmp_path):
    assert truth_path("a/walk.1.txt") == truth_path("a/walk.1.csv.GZ") == Path("a/walk.1.truth.csv")
    assert find_truth(tmp_path / "no such folder/walk.txt") is None
    save(tmp_path / "walk2.truth.csv", TEXT)
    assert find_truth(tmp_path / "walk.txt") is None
    save(tmp_path / "walk.Truth.CSV", TEXT)
    assert find_truth(tmp_path / "walk.txt").samefile(tmp_path / "walk.Truth.CSV")


def test_points_keep_their_order_and_are_checked(tmp_path):
    text = "name;x_ft;y_ft\nfenêtre;10;2,5\ndoor;0;5\n"
    assert read_points(save(tmp_path / "p.csv", text), SITE) == ((3.048, 0.762), (0, 1.524))
    with pytest.raises(ShadowlocError, match="line 4: the row has no position"):
        read_points(save(tmp_path / "p.csv", text + "bed;;\n"), SITE)


@pytest.mark.parametrize(
    "columns",
    ["x_m,y_m,end_x_m,end_y_m", "start_x_m,start_y_m,End X (m),End Y (m)", "x_from_m,y_from_m,x_to_m,y_to_m"],
)
def test_a_walk_s_end_by_another_name(tmp_path, columns):
    text = TEXT.replace("x_m,y_m,to_x_m,to_y_m", columns)
    assert read_truth(save(tmp_path / "t.csv", text), SITE) == TRUTH


@pytest.mark.parametrize("end", ["x2,y2", "dest_x_m,dest_y_m", "endX,endY", "end_x,end_y", "to-x,to-y"])
def test_columns_that_may_be_a_walk_s_end_are_never_passed_over(tmp_path, end):
    with pytest.raises(ShadowlocError, match=r"line 1: column .*(looks like a position|has no unit)"):
        read_truth(save(tmp_path / "t.csv", TEXT.replace("to_x_m,to_y_m", end)), SITE)


def labels_of(tmp_path, text, time_s):
    truth = read_truth(save(tmp_path / "t.csv", text), SITE)
    write_truth(tmp_path / "again.csv", truth)
    assert read_truth(tmp_path / "again.csv", SITE) == truth
    return truth.at(np.array(time_s))


def test_a_count_with_no_position(tmp_path):
    text = "start_s,end_s,x_m,y_m,people\n0,10,,,0\n10,20,,,2\n20,30,1,2,1\n25,30,3,4,1\n30,40,1,2,3\n"
    labels = labels_of(tmp_path, text, [5, 15, 22, 27, 35, 45])
    assert labels.count.tolist() == [0, 2, 1, 2, 3, -1]
    assert labels.placed.tolist() == [False, False, True, True, False, False]
    assert labels.xy_m.shape == (6, 3, 2) and np.isnan(labels.xy_m[~labels.placed]).all()
    assert labels_of(tmp_path, "start_s,end_s,people\n0,10,0\n10,20,1\n", [5, 15]).count.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,9,,,1.5\n", "people must be a whole number"),
        ("0,9,1,1,0\n", "has a position, but says that nobody is there"),
        ("0,9,,,1\n5,9,,,2\n", "disagree on the number of people"),
        ("0,9,,,1\n5,9,1,1,\n6,9,2,2,\n", "disagree on the number of people"),
        ("0,9,,,1\n5,9,,,\n", "one of them says that nobody is there"),
    ],
)
def test_a_count_that_cannot_be_right(tmp_path, rows, message):
    with pytest.raises(ShadowlocError, match=message):
        read_truth(save(tmp_path / "t.csv", "start_s,end_s,x_m,y_m,people\n" + rows), SITE)


@pytest.mark.parametrize("form", FORMS)
def test_a_track_goes_straight_between_samples_and_not_across_a_gap(tmp_path, form):
    text = "time_s,x_m,y_m\n0,0,0\n1,1,0.5\n2,1,2.5\n20,5,5\n21,5,5\n22,,\n23,4,4\n"
    labels = labels_of(tmp_path, FORMS[form](text), [0.5, 1.25, 10, 20.5, 21.5, 22.5, 30])
    assert labels.count.tolist() == [1, 1, -1, 1, -1, -1, -1]
    assert labels.xy_m[labels.placed, 0].tolist() == [[0.5, 0.25], [1, 1], [5, 5]]


def test_a_count_that_is_left_out_is_not_an_empty_room(tmp_path):
    with pytest.raises(ShadowlocError, match="line 3: people is empty"):
        read_truth(save(tmp_path / "t.csv", "start_s,end_s,people\n0,10,1\n10,20,\n"), SITE)


def test_while_one_of_two_people_is_lost_the_count_is_not_known(tmp_path):
    rows = [f"{time_s},{time_s / 4},1,walker\n" for time_s in range(0, 21, 4)]
    rows += [f"{time_s},3,3,sitter\n" for time_s in (5, 6, 7, 14, 15)]
    labels = labels_of(tmp_path, "time_s,x_m,y_m,person\n" + "".join(rows), [2, 6.5, 10, 14.5, 18])
    assert labels.count.tolist() == [1, 2, -1, 2, 1]
    assert sorted(labels.xy_m[3].tolist()) == [[3, 3], [3.625, 1]]


def test_a_track_says_that_nobody_is_there_by_its_count(tmp_path):
    text = "time_s,x_m,y_m,people\n0,,,0\n1,,,0\n2,1,1,1\n3,1,1,1\n4,,,2\n5,,,2\n"
    assert labels_of(tmp_path, text, [0.5, 1.5, 2.5, 4.5]).count.tolist() == [0, -1, 1, 2]


def test_a_person_s_name_however_it_is_typed(tmp_path):
    text = "time_s,x_m,y_m,person\n0,1,1,Zoë\n1,1,1,ZOË\n2,1,1,zoë.\n"
    assert labels_of(tmp_path, text, [0.5, 1.5]).count.tolist() == [1, 1]
    with pytest.raises(ShadowlocError, match="line 5: is the only sample of its person"):
        labels_of(tmp_path, text + "3,1,1,Zeo\n", [0])


def test_two_people_in_a_track_need_names(tmp_path):
    with pytest.raises(ShadowlocError, match="line 3: has the time of line 2 at another place"):
        read_truth(save(tmp_path / "t.csv", "time_s,x_m,y_m\n0,1,1\n0,3,3\n1,1,1\n1,3,3\n"), SITE)
