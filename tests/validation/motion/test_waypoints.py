import numpy as np
import pytest

import meshclash as mc
from meshclash.validation.motion.waypoints import read_waypoints
from oracles.mechanisms import lidded_box


@pytest.fixture
def read(tmp_path):
    scene = lidded_box()
    scene.add_joint(
        mc.Joint("lift", "prismatic", moves="base", axis=[0, 0, 1]),
        mc.Joint("twin", "revolute", axis=[0, 0, 1], mimic="hinge"),
    )

    def read(content, **held):
        file = tmp_path / "path.csv"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_waypoints(str(file), scene, held)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "0,-2\n0.5,10",
        "hinge,lift\r\n0,-2\r\n\r\n0.5,10\r\n,\r\n",
        "lift, hinge\n-2, 0\n10, .5\n",
        "\ufeffsep=;\nHinge;Lift\n0;\N{MINUS SIGN}2\n0,5;10,0\n",
        "hinge\tlift\n0\t-2\n0.5\t10\n".encode("utf-16"),
        'Plan 7\n\n"hinge","lift",\n"0","-2",\n"0,5","10",\n',
        "# lift hinge\n-2.0e+00  0.0e+00\n1.0e+01  5.0e-01\n",
        "# from the planner\n0,-2\n# the goal\n0.5,10\n",
        ",time,hinge,twin,lift\n0,0,0,0,-2\n1,2.5,0.5,0.5,10\n",
        "hinge (deg),lift [cm]\n0,-0.2\n28.64788975654116,10mm\n",
    ],
)
def test_a_path_as_people_save_it(read, content):
    assert read(content).waypoints == pytest.approx(np.array([[0, -2], [0.5, 10]]))


def test_times_label_the_path(read):
    assert read("time (ms),hinge\n0,0\n500,1\n").describe(0.5) == "0.25 s (waypoint 1.5)"


def test_a_joint_without_a_column_is_held_or_noted(read):
    assert "stay as they are: lift" in read("hinge\n1\n").scene.notes[0].message
    path = read("hinge\n1\n", lift=3)
    assert (path.waypoints.tolist(), path.scene.notes) == ([[1, 3], [1, 3]], ())


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("", "no rows of numbers"),
        ("hinge,lift\n", "no rows of numbers"),
        ("0,1,2\n", "line 1 has 3 columns, but the joints are hinge, lift"),
        ("hinge,lift\n0,1\n0\n", "line 3 has 1 column, but the header on line 1 has 2"),
        ("hinge,lift\n0,1\nnan,1\n", "line 3, column 'hinge': 'nan' is not an angle"),
        ("nan,1\n0,1\n", "line 1, column 'hinge': 'nan' is not an angle"),
        ("hinge,lift\n,1\n", "line 2, column 'hinge': '' is not an angle"),
        ("hinge,lift\ndeg,mm\n0,1\n", "line 2, column 'hinge'"),
        ("hinge,lifts\n0,1\n", "column 2: there is no joint named 'lifts'; did you mean 'lift'?"),
        ("hinge,lift\n0,1\n#DIV/0!,1\n", "line 3, column 'hinge': '#DIV/0!' is not an angle"),
        ("q1,q2\n0,1\n", "there is no joint named 'q1'"),
        ("hinge,hinge\n0,1\n", "two columns for 'hinge'"),
        ("time\n0\n", "names no joint"),
        ("t,hinge\n1,0\n0,1\n", "line 3: the time goes backwards"),
        ("hinge\n0\n0,5\n", "line 3 has 2 columns"),
        (b"PK\3\4\0\0", "not a text file"),
    ],
)
def test_a_bad_path_is_explained(read, content, error):
    with pytest.raises(mc.LoadError) as raised:
        read(content)
    assert error in raised.value.reason
