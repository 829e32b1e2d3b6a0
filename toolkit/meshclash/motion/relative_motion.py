"""How one link moves relative to another along a straight line in joint space, and how fast.

The motion of a *mover* relative to a *target* is a *chain* of joints: up from the mover to the
links' lowest common ancestor, and then, each reversed, down to the target. Joints above that
ancestor move both alike, and drop out. In the target's frame, every step of the chain is a turn
about a fixed axis or a slide along one. Its amount is linear in the time t, with a constant rate w.
That holds for a mimic too, whose rate is its multiplier times its leader's.

**The bound.** Let x(t) be any point of the mover after some steps, and y(t) that point after the
next. Suppose that for all t in [0, 1], x stays in a ball, and that |x'| <= V, |x''| <= A and
|x'''| <= J. Before the first step, the ball is the mover's own, and V = A = J = 0.

A slide along the unit axis u gives y' = x' + w u, and leaves the higher derivatives as they are.

A turn about the axis through p is y = p + R (x - p), with R' = w R K and K v = u x v. R keeps
lengths and K never increases them. |K (x - p)| is the distance of x from the axis, which is at most
r, the distance of the ball's centre plus its radius. By Leibniz's rule:

    y'   = R (x'   +   w K (x - p))                                 V <- V + |w| r
    y''  = R (x''  + 2 w K x'  +   w^2 K^2 (x - p))                 A <- A + 2 |w| V + w^2 r
    y''' = R (x''' + 3 w K x'' + 3 w^2 K^2 x' + w^3 K^3 (x - p))    J <- J + 3 |w| A + 3 w^2 V
                                                                           + |w|^3 r

The ball's centre is carried to where the step takes it at t = 1/2, and its radius grows by half the
length of the centre's path. After a turn of more than two radians, a ball centred on the axis is
smaller, and is used instead.

After the last step, V bounds the speed of every point of the mover relative to the target. A search
with V alone must take steps of gap / V, even where the parts only slide past each other. So the
search follows each point's actual direction instead, by the parabola through its positions at the
two ends and the middle of an interval. Over a half-width h, a curve stays within

    max |s (s^2 - h^2)| J / 3! = J h^3 / (9 sqrt(3))

of that parabola, by the error formula of polynomial interpolation applied to its projection on any
unit vector. A gap g can then be passed in steps of the order of (g / J)^(1/3).
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.transform import identity
from meshclash.geometry.nearest import rejection
from meshclash.kernel.arrays import Floats, Record, Records
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.poses import Pose, compose, map_point, map_vector
from meshclash.kernel.vectors import ZERO, Vec3, add, length, scaled, sub
from meshclash.motion.kinematics import GROUND, displacement, joint_motion, vector_of

# One step of a chain: the joint of a link moves by `start + rate * t`.
STEP = np.dtype([("link", np.int64), ("start", np.float64), ("rate", np.float64)], align=True)

_INTERPOLATION_ERROR = 1 / (9 * math.sqrt(3))


class Chain(NamedTuple):
    links: Records
    steps: Records  # in the order in which they apply to a point of the mover


class Line(NamedTuple):
    point: Vec3
    direction: Vec3  # of unit length, or zero if there is no line


class MotionBound(NamedTuple):
    """What holds for every point of the mover, in the target's frame, for all t in [0, 1]."""

    centre: Vec3  # of a ball that it stays in
    radius: float
    speed: float
    jerk: float  # the length of its third derivative


class Parabolas(NamedTuple):
    """Three affine maps that take a point x to `middle(x) + s chord(x) + s^2 bend(x)`.

    s runs from -1 at the start of an interval to 1 at its end.
    """

    middle: Pose
    chord: Pose
    bend: Pose


@out_of_line
def make_chain(
    links: Records, mover: int, target: int, start: Floats, end: Floats, steps: Records
) -> Chain:
    """Find the chain between two links. `steps` must have room for one step for each link."""
    count, a, b = 0, mover, target
    while a != b:  # a parent has a lower index than its children
        a, b = (links[a].parent, b) if a > b else (a, links[b].parent)
        count += 1
    first, last = 0, count - 1
    while first <= last:
        if mover > target:
            _set_step(steps[first], links, mover, 1.0, start, end)
            mover, first = links[mover].parent, first + 1
        else:
            _set_step(steps[last], links, target, -1.0, start, end)
            target, last = links[target].parent, last - 1
    return Chain(links, steps[:count])


@inlined
def _set_step(
    step: Record, links: Records, link: int, sign: float, start: Floats, end: Floats
) -> None:
    step.link, step.start = link, sign * displacement(links[link], start)
    step.rate = sign * displacement(links[link], end) - step.start


@out_of_line
def relative_pose(chain: Chain, t: float) -> Pose:
    """Return the rigid map that moves the mover at time t, if the target stays where it stands."""
    pose = identity()
    for step in chain.steps:
        pose = compose(joint_motion(chain.links[step.link], step.start + step.rate * t), pose)
    return pose


@out_of_line
def hinge_axis(chain: Chain) -> Line:
    """Return the axis in the target's frame, if the chain's only motion is a turn about one."""
    point, direction, moving = ZERO, ZERO, 0
    for step in chain.steps:
        link = chain.links[step.link]
        if step.rate != 0.0:
            if (moving := moving + 1) > 1 or not link.turns:
                return Line(ZERO, ZERO)
            point, direction = vector_of(link.point), vector_of(link.axis)
        else:
            motion = joint_motion(link, step.start)
            point, direction = map_point(motion, point), map_vector(motion, direction)
    return Line(point, direction)


@out_of_line
def to_world(links: Records, link: int, start: Floats, end: Floats, t: float, point: Vec3) -> Vec3:
    """Carry a point with a link to where that link is at time t."""
    while link != GROUND:
        first, last = displacement(links[link], start), displacement(links[link], end)
        point = map_point(joint_motion(links[link], first + (last - first) * t), point)
        link = links[link].parent
    return point


@out_of_line
def bound_motion(chain: Chain, centre: Vec3, radius: float) -> MotionBound:
    """Bound the motion of all points in a ball, as the top of this file derives."""
    speed = acceleration = jerk = 0.0
    for step in chain.steps:
        link, w = chain.links[step.link], abs(step.rate)
        midway = map_point(joint_motion(link, step.start + step.rate / 2), centre)
        if not link.turns:
            centre, radius, speed = midway, radius + w / 2, speed + w
            continue
        outward = rejection(sub(centre, vector_of(link.point)), vector_of(link.axis))
        reach = length(outward) + radius
        jerk += w * (3 * acceleration + w * (3 * speed + w * reach))
        acceleration += w * (2 * speed + w * reach)
        speed += w * reach
        if w > 2.0:
            centre, radius = sub(centre, outward), reach
        else:
            centre, radius = midway, radius + length(outward) * w / 2
    return MotionBound(centre, radius, speed, jerk)


@inlined
def deviation(jerk: float, half_width: float) -> float:
    """Bound how far a point strays from its parabola, over an interval of this half-width."""
    return _INTERPOLATION_ERROR * jerk * half_width * half_width * half_width


@inlined
def fit_parabolas(first: Pose, middle: Pose, last: Pose) -> Parabolas:
    """Interpolate the poses at the start, the middle and the end of an interval."""
    mean = _combined(first, 0.5, last, 0.5)
    return Parabolas(middle, _combined(last, 0.5, first, -0.5), _combined(mean, 1.0, middle, -1.0))


@inlined
def _combined(a: Pose, weight_a: float, b: Pose, weight_b: float) -> Pose:
    return Pose(
        add(scaled(a.x, weight_a), scaled(b.x, weight_b)),
        add(scaled(a.y, weight_a), scaled(b.y, weight_b)),
        add(scaled(a.z, weight_a), scaled(b.z, weight_b)),
        add(scaled(a.shift, weight_a), scaled(b.shift, weight_b)),
    )
