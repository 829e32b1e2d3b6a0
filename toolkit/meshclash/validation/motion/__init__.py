"""What `meshclash motion` does with the library's checks of things that move.

`joint_path.py` describes a path through waypoints, `waypoints.py` reads one from a CSV file, and
`path_check.py` checks it. `clip_check.py` checks a clip. `matrix.py` classifies a robot's pairs.
"""
