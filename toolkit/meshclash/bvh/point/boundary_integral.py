"""The term that the boundary of an open mesh adds to its winding number.

Extend each boundary edge straight down to infinity, as a vertical strip. The strips close the
surface, and a ray straight up crosses none of them. So the generalised winding number is the ray's
signed count of crossings, corrected by the solid angles of the strips. Their sum is the integral
along the boundary of

    (y dx - x dy) / h,  where h = r (r - z)  and  r = |(x, y, z)|,  measured from the point,

which is smooth away from the ray. The boundary edges have a BVH of their own, in which each is a
triangle without area. For a child that is far from the ray, a second-order Taylor series replaces
the sum over its edges, much as in Barill et al. 2018. The series' coefficients are the child's
*moments*. A node stores them in rows, with a lane for each child.
"""

import math

import numpy as np

from meshclash.bvh.layout import (
    CHILD_REFS,
    NODE_WORDS,
    ROOT,
    STACK_SIZE,
    Leaf,
    Tree,
    child_boxes,
    child_ref_at,
    face_corners,
    filled_lanes,
    leaf_at,
    leaf_triangles,
    open_tree,
    to_local,
)
from meshclash.geometry.upward_ray import curtain_angle
from meshclash.kernel.arrays import Floats, Record, Records, Singles
from meshclash.kernel.instructions import count_bits, lowest_bit, unsigned
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.lane_vectors import Vectors, dots, splat3
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    bits,
    compress,
    lane,
    load,
    minimum,
    select,
    splat,
    square_root,
    store,
)
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import (
    Vec3,
    add,
    along,
    greater,
    highest,
    length,
    lowest,
    magnitude,
    scaled,
    sub,
)

# The rows of a node's moments. The first ten are the integrals, with respect to x, of these
# monomials of the offset from a child's centre. The next ten are the same with respect to y.
_ONE, _X, _Y, _Z, _XX, _XY, _XZ, _YY, _YZ, _ZZ, _BY_DY = range(11)
_RADIUS = 2 * _BY_DY  # the radius of a ball around the child's edges
_REMAINDER = _RADIUS + 1  # the series is off by at most about (this / distance to the ray) ** 4
_ROWS = _REMAINDER + 1
MOMENT_WORDS = _ROWS * WIDTH

_GAUSS_NODES = 0.5 - math.sqrt(1 / 12), 0.5 + math.sqrt(1 / 12)
# Float32 gives a poor direction to anything closer than this. Such edges are summed in float64.
_RELATIVE_RESOLUTION, _ABSOLUTE_RESOLUTION = 2.0**-12, 2.0**-30
_MAX_COORDINATE = 2.0**40  # points are clamped to this, whose square fits a float32


@kernel
def compute_boundary_moments(handles: Records, moments: Singles, start: int, stop: int) -> None:
    """Fill the moments of a range of nodes."""
    tree, sums = open_tree(handles[0]), stack_array(_ROWS, np.float64)
    for node in range(start, stop):
        x, y, z = _centres(tree, node)
        for child in range(WIDTH):
            centre = float(lane(x, child)), float(lane(y, child)), float(lane(z, child))
            _measure_child(
                tree, child_ref_at(tree.child_refs, node * NODE_WORDS + child), centre, sums
            )
            for row in range(_ROWS):
                moments[node * MOMENT_WORDS + row * WIDTH + child] = sums[row]


@inlined
def _centres(tree: Tree, node: int) -> Vectors:
    low, high = child_boxes(tree.nodes, node)
    return scaled(add(low, high), 0.5)


@inlined
def _edge_in(tree: Tree, primitive: int) -> tuple[Vec3, Vec3]:
    start, end, _ = face_corners(tree.vertices, tree.faces, tree.order[unsigned(primitive)])
    return start, end


@inlined
def _measure_child(tree: Tree, ref: int, centre: Vec3, sums: Floats) -> None:
    """Sum the moments of all edges below a child into `sums`."""
    for row in range(_ROWS):
        sums[row] = 0.0
    pending, top = stack_array(STACK_SIZE, np.int32), int(ref != 0)
    pending[0] = ref
    while top:
        top -= 1
        if pending[top] > 0:
            children = load(tree.child_refs, pending[top] * NODE_WORDS + CHILD_REFS)
            store(pending, top, compress(children, children != 0))
            top += count_bits(bits(children != 0))
            continue
        leaf = leaf_at(pending[top])
        for primitive in range(leaf.first, leaf.first + leaf.size):
            a, b = _edge_in(tree, primitive)
            a, b = to_local(tree.space, a), to_local(tree.space, b)
            _add_edge(sums, sub(a, centre), sub(b, centre))
    sums[_RADIUS] = greater(
        sums[_RADIUS], magnitude(centre) * _RELATIVE_RESOLUTION + _ABSOLUTE_RESOLUTION
    )
    sums[_REMAINDER] = math.sqrt(math.sqrt(sums[_REMAINDER] / (2.0 * math.pi)))


@inlined
def _add_edge(sums: Floats, start: Vec3, end: Vec3) -> None:
    """Add one edge's moments by Gauss's two-point rule, which is exact for them."""
    edge = sub(end, start)
    for t in _GAUSS_NODES:
        x, y, z = offset = along(start, edge, t)
        monomials = 1.0, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z
        for row in range(_BY_DY):
            sums[row] += 0.5 * edge[0] * monomials[row]
            sums[_BY_DY + row] += 0.5 * edge[1] * monomials[row]
        sums[_REMAINDER] += 0.5 * length(edge) * length(offset) ** 3
    sums[_RADIUS] = greater(sums[_RADIUS], greater(length(start), length(end)))


@out_of_line
def boundary_integral(handle: Record, moments: Singles, point: Vec3, tolerance: float) -> float:
    """Return the term to add to the count of crossings.

    `tolerance` limits the error of each Taylor series. At 0, every edge is summed in float64.
    """
    tree, pending = open_tree(handle), stack_array(STACK_SIZE, np.int32)
    local = splat3(
        highest(
            lowest(
                to_local(tree.space, point), (_MAX_COORDINATE, _MAX_COORDINATE, _MAX_COORDINATE)
            ),
            (-_MAX_COORDINATE, -_MAX_COORDINATE, -_MAX_COORDINATE),
        )
    )
    tolerance_factor = 1.0 / math.sqrt(math.sqrt(tolerance))
    pending[0], top, angle, estimates = ROOT, 1, 0.0, splat(0.0)
    while top:
        top -= 1
        ref = int(pending[unsigned(top)])
        if ref < 0:
            leaf = leaf_at(ref)
            angles, trusted = _float32_angles(tree, leaf, local)
            trusted &= filled_lanes(leaf) & (splat(tolerance) > 0.0)
            estimates += select(trusted, angles, 0.0)
            others = bits(filled_lanes(leaf) & ~trusted)
            while others:
                start, end = _edge_in(tree, leaf.first + lowest_bit(others))
                angle += curtain_angle(point, start, end)
                others &= others - 1
            continue
        x, y, z = centres = sub(_centres(tree, ref), local)
        from_ray = x, y, minimum(z, 0.0)
        min_distance = (
            _row(moments, ref, _RADIUS) + _row(moments, ref, _REMAINDER) * tolerance_factor
        )
        far = dots(from_ray, from_ray) > min_distance * min_distance
        if bits(far):
            estimates += select(far, _series(moments, ref, centres), 0.0)
        children = load(tree.child_refs, ref * NODE_WORDS + CHILD_REFS)
        near = (children != 0) & ~far
        store(pending, top, compress(children, near))
        top += count_bits(bits(near))
    for index in range(WIDTH):
        angle += lane(estimates, index)
    return angle / (4.0 * math.pi)


@inlined
def _float32_angles(tree: Tree, leaf: Leaf, local: Vectors) -> tuple[Lanes, Mask]:
    """Return the strips' solid angles in float32, and the lanes in which they are accurate.

    Those are the small angles of edges that are clear of the ray.
    """
    start, end, _ = leaf_triangles(tree.leaves, leaf)
    a, b = _angle_terms(sub(start, local))[0], _angle_terms(sub(end, local))[0]
    sine, cosine = a[1] * b[0] - a[0] * b[1], dots(a, b)
    t = sine / cosine
    arctangent = t * (105.0 + 55.0 * t * t) / (105.0 + t * t * (90.0 + 9.0 * t * t))  # Padé
    resolution = dots(local, local) * _RELATIVE_RESOLUTION**2 + _ABSOLUTE_RESOLUTION**2
    clear = minimum(dots(a, a), dots(b, b)) > resolution
    return 2.0 * arctangent, clear & (cosine > 2.0 * abs(sine))


@inlined
def _angle_terms(offsets: Vectors) -> tuple[Vectors, Lanes]:
    """Return `(x, y, r - z)`, computed without cancellation, and `r`."""
    x, y, z = offsets
    off_axis = x * x + y * y
    r = square_root(off_axis + z * z)
    return (x, y, select(z > 0.0, off_axis / (r + z), r - z)), r


@inlined
def _row(moments: Singles, node: int, row: int) -> Lanes:
    return load(moments, node * MOMENT_WORDS + row * WIDTH)


@inlined
def _series(moments: Singles, node: int, centres: Vectors) -> Lanes:
    """Estimate the integral for eight children. The numerator is linear, and 1 / h is expanded."""
    (x, y, r_minus_z), r = _angle_terms(centres)
    u, per_h = scaled(centres, 1.0 / r), 1.0 / (r * r_minus_z)
    gradient = scaled(
        (x * (2.0 - u[2]), y * (2.0 - u[2]), -r_minus_z * r_minus_z / r), per_h
    )  # of log h

    constant = _about_point(moments, node, centres, _ONE) + _about_centre(moments, node, _Y, _X)
    linear = (
        _about_point(moments, node, centres, _X) + _about_centre(moments, node, _XY, _XX),
        _about_point(moments, node, centres, _Y) + _about_centre(moments, node, _YY, _XY),
        _about_point(moments, node, centres, _Z) + _about_centre(moments, node, _YZ, _XZ),
    )
    xx, xy = _about_point(moments, node, centres, _XX), _about_point(moments, node, centres, _XY)
    xz, yy = _about_point(moments, node, centres, _XZ), _about_point(moments, node, centres, _YY)
    yz, zz = _about_point(moments, node, centres, _YZ), _about_point(moments, node, centres, _ZZ)
    square = (xx, xy, xz), (xy, yy, yz), (xz, yz, zz)

    along_u = _times(square, u)
    # The second derivatives of h, contracted with the second moments.
    curvature = (2.0 - u[2]) * (xx + yy + zz) + u[2] * dots(u, along_u) - 2.0 * along_u[2]
    first_and_second = (
        dots(gradient, sub(_times(square, gradient), linear)) - 0.5 * curvature * per_h
    )
    return (constant + first_and_second) * per_h


@inlined
def _about_point(moments: Singles, node: int, centres: Vectors, monomial: int) -> Lanes:
    """Integrate a monomial times `y dx - x dy`, with x and y fixed at the child's centre."""
    by_dx, by_dy = _row(moments, node, monomial), _row(moments, node, _BY_DY + monomial)
    return centres[1] * by_dx - centres[0] * by_dy


@inlined
def _about_centre(moments: Singles, node: int, times_y: int, times_x: int) -> Lanes:
    """Integrate the rest of that product, in which x and y are offsets from the centre.

    `times_y` and `times_x` are the rows of the monomial multiplied by y and by x.
    """
    return _row(moments, node, times_y) - _row(moments, node, _BY_DY + times_x)


@inlined
def _times(rows: tuple[Vectors, Vectors, Vectors], vector: Vectors) -> Vectors:
    return dots(rows[0], vector), dots(rows[1], vector), dots(rows[2], vector)
