"""Exporting a scene as a GLB file, which any viewer opens."""

import os
from collections.abc import Iterable

from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.files.units import unit_factor
from meshclash.files.writers.gltf import GltfBuilder
from meshclash.files.writing import write_output
from meshclash.kernel.arguments import as_floats, require_finite
from meshclash.scene.scene import Scene


def export_glb(
    scene: Scene, path: str | os.PathLike[str], *, curves: Iterable[ArrayLike] = ()
) -> None:
    """Write every part, and `curves`, which are `(n, 3)` polylines in world coordinates.

    Names, groups, instances, colours and textures are kept, and metadata becomes the nodes' extras.
    Lengths become metres if the scene's units are known, and coordinates become float32. It never
    writes over one of the scene's models.
    """
    if not isinstance(scene, Scene):
        raise ArgumentError(f"scene must be a Scene, not {type(scene).__name__}")
    if not os.fspath(path).lower().endswith(".glb"):
        raise ArgumentError(f"the name of a GLB file must end in .glb, not {os.fspath(path)!r}")
    polylines = [require_finite(as_floats(curve, "curves"), "curves") for curve in curves]
    if any(curve.ndim != 2 or curve.shape[1] != 3 for curve in polylines):
        raise ArgumentError("each of the curves must have shape (n, 3)")
    glb = GltfBuilder(unit_factor(scene.units, "m") if scene.units else 1.0)
    for part in scene:
        glb.add_part(part)
    glb.add_curves([curve for curve in polylines if len(curve)])
    write_output(path, glb.asset().as_glb(), scene)
