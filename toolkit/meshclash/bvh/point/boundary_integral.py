"""What the rim of an open surface adds to a winding number: a sum over its edges.

Hang a curtain from each edge of the rim, straight down, and the surface is closed. A ray straight
up meets no curtain, so the generalised winding number is the ray's count of crossings, corrected
by the curtains' solid angles. Those are the integral along the rim of

    (y dx - x dy) / h,  where h = r (r - z)  and  r = |(x, y, z)|,  measured from the point,

which is smooth away from the ray. The edges have a tree of their own, as triangles without area,
and a child that is far from the ray stands in for its edges by a Taylor series of second order,
much as in Barill et al. 2018. Each child has a lane in the rows of its node's *moments*.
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

# The integrals of these monomials of the offset from a child's centre: by dx, and then by dy.
_ONE, _X, _Y, _Z, _XX, _XY, _XZ, _YY, _YZ, _ZZ, _BY_DY = range(11)
_RADIUS = 2 * _BY_DY
_ROUGHNESS = _RADIUS + 1  # the series is off by about (roughness / clearance) ** 4 at most
_ROWS = _ROUGHNESS + 1
MOMENT_WORDS = _ROWS * WIDTH

_GAUSS_NODES = 0.5 - math.sqrt(1 / 12), 0.5 + math.sqrt(1 / 12)
# Float32 cannot tell the way to anything nearer than a share of its coordinates, or than the least.
_BLUR, _FINEST = 2.0**-12, 2.0**-30
_FAR = 2.0**40  # nothing further needs telling apart, and its square fits a float32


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
def _edge_in(tree: Tree, slot: int) -> tuple[Vec3, Vec3]:
    start, end, _ = face_corners(tree.vertices, tree.faces, tree.order[unsigned(slot)])
    return start, end


@inlined
def _measure_child(tree: Tree, link: int, centre: Vec3, sums: Floats) -> None:
    for row in range(_ROWS):
        sums[row] = 0.0
    pending, top = stack_array(STACK_SIZE, np.int32), int(link != 0)
    pending[0] = link
    while top:
        top -= 1
        if pending[top] > 0:
            children = load(tree.child_refs, pending[top] * NODE_WORDS + CHILD_REFS)
            store(pending, top, compress(children, children != 0))
            top += count_bits(bits(children != 0))
            continue
        leaf = leaf_at(pending[top])
        for slot in range(leaf.first, leaf.first + leaf.size):
            a, b = _edge_in(tree, slot)
            a, b = to_local(tree.space, a), to_local(tree.space, b)
            _add_edge(sums, sub(a, centre), sub(b, centre))
    sums[_RADIUS] = greater(sums[_RADIUS], magnitude(centre) * _BLUR + _FINEST)
    sums[_ROUGHNESS] = math.sqrt(math.sqrt(sums[_ROUGHNESS] / (2.0 * math.pi)))


@inlined
def _add_edge(sums: Floats, start: Vec3, end: Vec3) -> None:
    """Gauss's two-point rule is exact for the moments."""
    edge = sub(end, start)
    for t in _GAUSS_NODES:
        x, y, z = offset = along(start, edge, t)
        monomials = 1.0, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z
        for row in range(_BY_DY):
            sums[row] += 0.5 * edge[0] * monomials[row]
            sums[_BY_DY + row] += 0.5 * edge[1] * monomials[row]
        sums[_ROUGHNESS] += 0.5 * length(edge) * length(offset) ** 3
    sums[_RADIUS] = greater(sums[_RADIUS], greater(length(start), length(end)))


@out_of_line
def rim_share(handle: Record, moments: Singles, point: Vec3, tolerance: float) -> float:
    """To add to the crossings. `tolerance` is for each series; 0 sums every edge in float64."""
    tree, pending = open_tree(handle), stack_array(STACK_SIZE, np.int32)
    spot = splat3(
        highest(lowest(to_local(tree.space, point), (_FAR, _FAR, _FAR)), (-_FAR, -_FAR, -_FAR))
    )
    caution = 1.0 / math.sqrt(math.sqrt(tolerance))
    pending[0], top, angle, estimates = ROOT, 1, 0.0, splat(0.0)
    while top:
        top -= 1
        link = int(pending[unsigned(top)])
        if link < 0:
            leaf = leaf_at(link)
            angles, trusted = _rough_angles(tree, leaf, spot)
            trusted &= filled_lanes(leaf) & (splat(tolerance) > 0.0)
            estimates += select(trusted, angles, 0.0)
            others = bits(filled_lanes(leaf) & ~trusted)
            while others:
                start, end = _edge_in(tree, leaf.first + lowest_bit(others))
                angle += curtain_angle(point, start, end)
                others &= others - 1
            continue
        x, y, z = centres = sub(_centres(tree, link), spot)
        from_ray = x, y, minimum(z, 0.0)
        reach = _row(moments, link, _RADIUS) + _row(moments, link, _ROUGHNESS) * caution
        far = dots(from_ray, from_ray) > reach * reach
        if bits(far):
            estimates += select(far, _series(moments, link, centres), 0.0)
        children = load(tree.child_refs, link * NODE_WORDS + CHILD_REFS)
        near = (children != 0) & ~far
        store(pending, top, compress(children, near))
        top += count_bits(bits(near))
    for index in range(WIDTH):
        angle += lane(estimates, index)
    return angle / (4.0 * math.pi)


@inlined
def _rough_angles(tree: Tree, leaf: Leaf, spot: Vectors) -> tuple[Lanes, Mask]:
    """`curtain_angle` in float32, and where to trust it: for small angles, clear of the ray."""
    start, end, _ = leaf_triangles(tree.leaves, leaf)
    a, b = _bearings(sub(start, spot))[0], _bearings(sub(end, spot))[0]
    sine, cosine = a[1] * b[0] - a[0] * b[1], dots(a, b)
    t = sine / cosine
    arctangent = t * (105.0 + 55.0 * t * t) / (105.0 + t * t * (90.0 + 9.0 * t * t))  # by Padé
    blur = dots(spot, spot) * _BLUR**2 + _FINEST**2
    clear = minimum(dots(a, a), dots(b, b)) > blur
    return 2.0 * arctangent, clear & (cosine > 2.0 * abs(sine))


@inlined
def _bearings(offsets: Vectors) -> tuple[Vectors, Lanes]:
    """`x, y, r - z` without cancellation, and `r`."""
    x, y, z = offsets
    aside = x * x + y * y
    r = square_root(aside + z * z)
    return (x, y, select(z > 0.0, aside / (r + z), r - z)), r


@inlined
def _row(moments: Singles, node: int, row: int) -> Lanes:
    return load(moments, node * MOMENT_WORDS + row * WIDTH)


@inlined
def _series(moments: Singles, node: int, centres: Vectors) -> Lanes:
    """The integral for eight children. Its numerator is linear; `1 / h` is expanded."""
    (x, y, drop), r = _bearings(centres)
    u, per_h = scaled(centres, 1.0 / r), 1.0 / (r * drop)
    slope = scaled((x * (2.0 - u[2]), y * (2.0 - u[2]), -drop * drop / r), per_h)  # of log h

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
    bend = (2.0 - u[2]) * (xx + yy + zz) + u[2] * dots(u, along_u) - 2.0 * along_u[2]  # of h
    first_and_second = dots(slope, sub(_times(square, slope), linear)) - 0.5 * bend * per_h
    return (constant + first_and_second) * per_h


@inlined
def _about_point(moments: Singles, node: int, centres: Vectors, monomial: int) -> Lanes:
    """The integral of a monomial by `y dx - x dy`, with the centre's x and y."""
    by_dx, by_dy = _row(moments, node, monomial), _row(moments, node, _BY_DY + monomial)
    return centres[1] * by_dx - centres[0] * by_dy


@inlined
def _about_centre(moments: Singles, node: int, times_y: int, times_x: int) -> Lanes:
    """The same with the offset's x and y, given the monomial's products with those."""
    return _row(moments, node, times_y) - _row(moments, node, _BY_DY + times_x)


@inlined
def _times(rows: tuple[Vectors, Vectors, Vectors], vector: Vectors) -> Vectors:
    return dots(rows[0], vector), dots(rows[1], vector), dots(rows[2], vector)
