"""What a type checker makes of a user's program."""

from pathlib import Path

import pytest

PROGRAM = """
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import meshclash as mc


def one_ray(mesh: mc.Mesh, names: list[str]) -> tuple[bool, float, str]:
    hit = assert_type(mesh.raycast([0, 0, 0], [0, 0, 1]), mc.RayHits)
    hit.t.upper()  # type: ignore[attr-defined]
    return hit.hit, hit.t, names[hit.face]


def many_rays(mesh: mc.Mesh, rays: NDArray[np.float64]) -> NDArray[np.float64]:
    hits = assert_type(mesh.raycast_all(rays, rays), mc.AllRayHits)
    assert_type(hits.normal, NDArray[np.float64])
    return hits.t[hits.front & ~mesh.contains(rays)[hits.ray]]


def two_shapes(mesh: mc.Mesh, ball: mc.Sphere) -> float:
    assert_type(mesh.closest_point([0, 0, 0]).point, NDArray[np.float64])
    assert_type(mc.contacts(mesh, mesh).curves, list[NDArray[np.float64]])
    mc.intersects(mesh, ball).hit  # type: ignore[attr-defined]
    return assert_type(mc.distance(mesh, ball), mc.Distance).distance
"""


def test_fields_work_as_scalars_and_as_arrays_and_misuse_is_an_error(monkeypatch, tmp_path):
    """Strict mode reports a returned `Any`, and an ignore comment on a line without an error."""
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(Path(__file__).parents[2])  # to share mypy's cache with `make lint`
    (program := tmp_path / "program.py").write_text(PROGRAM)
    report, errors, status = api.run([str(program)])
    assert status in (0, 1), report + errors  # 1 may be an error in the package, which lint reports
    assert "program.py" not in report, report
