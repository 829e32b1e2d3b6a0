"""What runs in the child process. This module imports nothing heavy, so that it starts quickly."""

import sys


def to_glb(content: bytes, deflection: float) -> bytes:
    """Tessellate a STEP file. The deflection is in millimetres."""
    # cascadio works without trimesh, which would take a second to import.
    sys.modules["trimesh"] = None  # type: ignore[assignment]
    import cascadio

    glb: bytes = cascadio.load(
        content, tol_linear=deflection, merge_primitives=False, use_parallel=False
    )
    return glb
