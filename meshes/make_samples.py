"""Make the sample models: `python meshes/make_samples.py [FOLDER]`. It needs manifold3d.

README.md beside this script says what is planted in each.
"""

import base64
import json
import struct
import sys
from pathlib import Path

import numpy as np
import trimesh
from manifold3d import CrossSection, Manifold
from PIL import Image, ImageDraw

import meshclash as mc
from meshclash.files.writers.threemf import write_3mf

SEGMENTS = 48
MODULE = 2.0  # millimetres of pitch diameter for each tooth
SUN_TEETH, PLANET_TEETH = 15, 21
RING_TEETH = SUN_TEETH + 2 * PLANET_TEETH
ORBIT = MODULE * (SUN_TEETH + PLANET_TEETH) / 2
PLANET_ANGLES = (90, 210, 330)
BOLT_CIRCLE = 68.0
BOLT_ANGLES = range(0, 360, 60)
FLOOR = -92.0
ANCHORS = [(-70, -28), (70, -28), (-70, 60), (70, 60)]  # x, and depth behind the bracket
COLORS = {
    "navy": "#35507a",
    "blue": "#4f93d2",
    "amber": "#f2b134",
    "copper": "#e07b45",
    "teal": "#35b0a0",
    "steel": "#c9ced6",
    "graphite": "#454b55",
    "brass": "#d8c07a",
}
MATERIALS = {
    name: mc.Material(name=name, color=np.frombuffer(bytes.fromhex(code[1:]), np.uint8) / 255)
    for name, code in COLORS.items()
}


def polar(radius, degrees):
    return radius * np.cos(np.radians(degrees)), radius * np.sin(np.radians(degrees))


def placed(x=0.0, y=0.0, z=0.0, turn=0.0, upright=False):
    """Make a pose: rotate about z by `turn` degrees, map z to y if `upright`, and translate."""
    pose = trimesh.transformations.rotation_matrix(np.radians(turn), (0, 0, 1))
    if upright:
        pose = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]]) @ pose
    pose[:3, 3] = x, y, z
    return pose.round(15)


def disc(radius, at=(0, 0), segments=SEGMENTS):
    return CrossSection.circle(radius, segments).translate(at)


def slab(outline, bottom, top):
    return outline.extrude(top - bottom).translate((0, 0, bottom))


def turned(*profile, segments=SEGMENTS):
    """A solid of revolution about z, from (radius, z) corners listed anticlockwise."""
    return CrossSection([profile]).revolve(segments)


def union(shapes):
    return sum(shapes[1:], shapes[0])


def gear_outline(teeth, addendum=0.9, dedendum=1.15, backlash=0.25):
    """Involute teeth with a 25 degree pressure angle, the first on the x axis."""
    pitch = MODULE * teeth / 2
    base = pitch * np.cos(np.radians(25))

    def involute(radius):
        angle = np.arccos(np.minimum(base / radius, 1))
        return np.tan(angle) - angle

    radii = np.linspace(pitch - dedendum * MODULE, pitch + addendum * MODULE, 5)
    half = np.pi / (2 * teeth) - backlash / (2 * pitch) + involute(pitch) - involute(radii)
    angles = np.r_[-half, half[::-1]] + 2 * np.pi / teeth * np.arange(teeth)[:, None]
    points = np.r_[radii, radii[::-1]] * np.exp(1j * angles)
    return CrossSection([np.c_[points.real.ravel(), points.imag.ravel()]])


def shaded(solid, material):
    """A mesh that is smooth except at sharp edges."""
    data = solid.as_original().simplify(1e-4).calculate_normals(min_sharp_angle=32).to_mesh()
    vertices, normals = np.hsplit(data.vert_properties[:, :6], 2)
    return mc.Mesh(vertices, data.tri_verts, normals=normals, materials=[MATERIALS[material]])


def bracket():
    """An upright plate behind z = 0, on a foot with four holes."""
    sole = CrossSection.square((112, 4)).translate((-56, FLOOR + 2))
    plate = (disc(77, segments=96) + sole).hull() - disc(11)
    plate -= union([disc(3, polar(BOLT_CIRCLE, angle), 24) for angle in BOLT_ANGLES])
    foot = union([disc(14, corner) for corner in ANCHORS]).hull()
    foot -= union([disc(4, corner, 24) for corner in ANCHORS])
    return slab(plate, -10, 0) + slab(foot, 0, 10).transform(placed(y=FLOOR, upright=True)[:3])


def motor():
    """A finned motor whose flange is against the bracket, with the shaft that drives the sun."""
    fins = [CrossSection.square((84, 3.5), True).rotate(angle) for angle in range(0, 180, 15)]
    body = turned((0, -100), (27, -100), (36, -93), (36, -16), (46, -16), (46, -10), (0, -10))
    shaft = slab(disc(5), -11, 20)
    return body + slab(union(fins), -86, -24) + shaft


def ring_gear():
    teeth = gear_outline(RING_TEETH, addendum=1.15, dedendum=0.8, backlash=-0.25).rotate(90)
    holes = union([disc(3, polar(BOLT_CIRCLE, angle), 24) for angle in BOLT_ANGLES])
    blank = turned((0, 0), (76, 0), (76, 16.5), (74.5, 18), (0, 18), segments=96)
    return blank - slab(teeth + holes, -1, 19)


def planet_gear():
    windows = union([disc(2.4, polar(12.6, angle), 20) for angle in range(0, 360, 60)])
    recess = turned((9, 14), (16.2, 14), (17.2, 17), (9, 17))
    return slab(gear_outline(PLANET_TEETH) - disc(7) - windows, 2, 16) - recess


def carrier():
    """Three arms that hold the planets' pins, and the output shaft."""
    bosses = [disc(7.5, polar(ORBIT, angle)) for angle in PLANET_ANGLES]
    arms = union([(boss + disc(9)).hull() for boss in bosses])
    arms -= union([disc(4, polar(ORBIT, angle)) for angle in PLANET_ANGLES])
    shaft = turned((0, 23), (12, 23), (12, 30), (10.5, 31.5), (7, 31.5), (7, 57), (6, 58), (0, 58))
    return slab(arms, 22, 27) + shaft - Manifold.cube((4, 4, 16)).translate((-2, 4.5, 38))


def cap_screw(radius, length):
    """The head stands on z = 0, and the shank hangs below."""
    head, height = 1.65 * radius, 2 * radius
    corners = [(0, -length), (radius, -length), (radius, 0), (head, 0), (head, 0.85 * height)]
    screw = turned(*corners, (0.85 * head, height), (0, height), segments=24)
    return screw - slab(disc(0.95 * radius, segments=6), 0.4 * height, 2 * height)


def gearbox():
    """A planetary gearbox in millimetres. Its axis is z, and y is up."""
    planet = shaded(planet_gear(), "amber")
    bush = shaded(turned((4, 2), (7, 2), (7, 16), (8.5, 16), (8.5, 22), (4, 22)), "brass")
    pin = shaded(
        turned((0, 2), (4, 2), (4, 27), (5.5, 27), (5.5, 28.5), (4.5, 29.5), (0, 29.5)), "steel"
    )
    washer = shaded(slab(disc(6, segments=24) - disc(3, segments=24), 0, 1.5), "steel")
    screw = shaded(cap_screw(3, 28), "graphite")
    anchor = shaded(cap_screw(4, 10), "steel")
    sun = slab(gear_outline(SUN_TEETH).rotate(90) - disc(5), 2, 17)
    sensor = turned((0, 0), (9, 0), (9, 2), (5, 2), (5, 4.7), (4, 5.7), (0, 5.7))
    parts = [
        mc.Part("bracket", shaded(bracket(), "navy")),
        mc.Part("motor", shaded(motor(), "graphite")),
        mc.Part("ring_gear", shaded(ring_gear(), "blue")),
        mc.Part("sun_gear", shaded(sun, "copper")),
        mc.Part("carrier", shaded(carrier(), "teal")),
        mc.Part("key", shaded(Manifold.cube((4, 4, 16)), "brass"), placed(-2, 4.5, 38)),
    ]
    for number, angle in enumerate(PLANET_ANGLES, 1):
        x, y = polar(ORBIT, angle)
        mistimed = 7.5 if number == 3 else 0  # one facet of the bore, so that the bush still fits
        parts += [
            mc.Part(f"planet_{number}", planet, placed(x, y, turn=angle + mistimed)),
            mc.Part(f"bush_{number}", bush, placed(x, y)),
            mc.Part(f"pin_{number}", pin, placed(x, y)),
        ]
    for number, angle in enumerate(BOLT_ANGLES, 1):
        x, y = polar(BOLT_CIRCLE, angle)
        parts.append(mc.Part(f"washer_{number}", washer, placed(x, y, 18)))
        parts.append(mc.Part(f"screw_{number}", screw, placed(x, y, 19.5)))
    for number, (x, depth) in enumerate(ANCHORS, 1):
        parts.append(
            mc.Part(f"anchor_{number}", anchor, placed(x, FLOOR + 10, -depth, upright=True))
        )
    dowel = shaded(slab(disc(2.5, segments=24), 0, 8), "steel")
    parts += [
        mc.Part("washer_2_copy", washer, placed(*polar(BOLT_CIRCLE, 60), 18)),
        mc.Part("dowel", dowel, placed(40, FLOOR + 1, 28, upright=True)),
        mc.Part("sensor", shaded(sensor, "copper"), placed(0, FLOOR + 10, 10, upright=True)),
    ]
    return mc.Scene(parts, units="mm")


def vase():
    """A glazed vase in metres: closed, with a seam in its texture coordinates."""
    outside = [(0, 0), (3.6, 0), (4.1, 0.5), (4.2, 1.5), (7.6, 6), (9.4, 12), (7.6, 17), (3.2, 20)]
    profile = np.array(
        [*outside, (3.0, 23), (4.8, 25.6), (4.2, 26.4), (2.2, 23), (2, 20), (0, 19.5)]
    )
    for _ in range(2):  # Chaikin's corner cutting
        cuts = (
            np.stack([3 * profile[:-1] + profile[1:], profile[:-1] + 3 * profile[1:]], axis=1) / 4
        )
        profile = np.vstack([profile[0], cuts.reshape(-1, 2)[1:-1], profile[-1]])
    along = np.r_[0, np.linalg.norm(np.diff(profile, axis=0), axis=1).cumsum()]
    step, row = np.meshgrid(np.arange(SEGMENTS + 1), np.arange(len(profile)))

    def revolved(radius, height):
        x, z = polar(radius[row], -360 * (step % SEGMENTS) / SEGMENTS)
        return np.stack([x, height[row], z], axis=-1).reshape(-1, 3) + 0.0

    slope = np.gradient(profile, axis=0)
    uv = np.stack([step / SEGMENTS, along[row] / along[-1]], axis=-1).reshape(-1, 2)
    corner = np.arange(row.size).reshape(row.shape)
    a, b, c, d = corner[:-1, :-1], corner[:-1, 1:], corner[1:, 1:], corner[1:, :-1]
    # At each pole, one triangle of every quad would have no area.
    faces = np.r_[np.stack([a, b, c], -1)[1:], np.stack([a, c, d], -1)[:-1]].reshape(-1, 3)
    mesh = mc.Mesh(
        revolved(*profile.T / 100),
        faces,
        uv=uv,
        normals=revolved(slope[:, 1], -slope[:, 0]),
        materials=[mc.Material(name="glaze", texture=glaze())],
    )
    return mc.Scene([mc.Part("vase", mesh)], units="m")


def glaze(size=2048):
    image = Image.new("RGB", (size, size), "#f4eee0")
    draw = ImageDraw.Draw(image)
    bands = [(0, 0.13), (0.215, 0.225), (0.485, 0.495), (0.56, 1)]
    for low, high in bands:
        draw.rectangle((0, size * (1 - high), size, size * (1 - low)), COLORS["navy"])
    for low, high in [(0.14, 0.15), (0.68, 0.74)]:
        draw.rectangle((0, size * (1 - high), size, size * (1 - low)), COLORS["amber"])

    def diamond(u, v, width, height, color):
        corners = [(u - width, v), (u, v - height), (u + width, v), (u, v + height)]
        draw.polygon([(size * x, size * (1 - y)) for x, y in corners], COLORS[color])

    for u in np.arange(11) / 10:
        for scale, color in [(1, "navy"), (0.78, "teal"), (0.45, "amber"), (0.2, "copper")]:
            diamond(u, 0.355, 0.05 * scale, 0.11 * scale, color)
        for v in (0.27, 0.44):
            diamond(u + 0.05, v, 0.013, 0.026, "copper")
    for u in np.arange(21) / 20:
        diamond(u, 0.183, 0.017, 0.02, "blue")
        diamond(u, 0.527, 0.017, 0.02, "blue")
    return image.reduce(2).quantize(48)


def defects():
    """Return the OBJ text of a ring with a fault for each of eight rules, spaced around its top."""
    around, across = 48, 20
    step, ring = np.meshgrid(np.arange(around), np.arange(across), indexing="ij")
    out, y = polar(0.38, 360 * ring / across)
    x, z = polar(1 + out, 360 * step / around)
    vertices = np.stack([x, y, z], axis=-1).reshape(-1, 3).round(6).tolist()

    def at(step, ring):
        return step % around * across + ring % across

    def add(point):
        vertices.append(list(point))
        return len(vertices) - 1

    faces = {}
    for i, j in np.ndindex(around, across):
        faces[i, j, 0] = [at(i, j), at(i, j + 1), at(i + 1, j + 1)]
        faces[i, j, 1] = [at(i, j), at(i + 1, j + 1), at(i + 1, j)]

    def lifted(step, ring, height):
        return np.add(vertices[at(step, ring)], (0, height, 0))

    for key in [(i, j, half) for i in (2, 3) for j in (3, 4) for half in (0, 1)]:
        del faces[key]  # a hole
    faces[9, 4, 0].reverse()
    faces["duplicate"] = faces[15, 4, 0]
    faces["fin"] = [at(21, 4), at(22, 4), add(lifted(21, 4, 0.3))]
    faces["degenerate"] = [at(27, 4), at(27, 4), at(28, 4)]
    faces[33, 4, 0][0] = add(lifted(33, 4, 1e-8))  # a crack
    faces["not finite"] = [add([np.nan] * 3), add(lifted(38, 4, 0.1)), add(lifted(39, 4, 0.1))]
    spike = [
        add(lifted(43, 4, 0.4)),
        *(add(lifted(*k, -0.15)) for k in [(42, 4), (44, 3), (44, 6)]),
    ]
    for number, corners in enumerate([(0, 2, 1), (0, 3, 2), (0, 1, 3), (1, 2, 3)]):
        faces["spike", number] = [spike[corner] for corner in corners]
    lines = ["o ring", *("v {:.9g} {:.9g} {:.9g}".format(*np.add(v, 0.0)) for v in vertices)]
    lines += ["f {} {} {}".format(*np.add(face, 1)) for face in faces.values()]
    return "\n".join(lines) + "\n"


def cuboid(low, high):
    return Manifold.cube(np.subtract(high, low)).translate(low)


def rod(radius, y, z, start, end, segments=SEGMENTS):
    """A cylinder along x."""
    return slab(disc(radius, segments=segments), start, end).rotate((0, 90, 0)).translate((0, y, z))


def hinged_box():
    """A box in millimetres, whose lid turns about the x axis and strikes a wire. Up is y."""
    bore = rod(1.7, 0, 0, -1, 121)
    shell = cuboid((0, -44, 6), (120, -2, 86)) - cuboid((3, -41, 9), (117, 0, 83))
    lugs = [
        (rod(4, 0, 0, x, x + 15) + cuboid((x, -14, 6), (x + 15, -6, 8))).hull() for x in (10, 95)
    ]
    lid = cuboid((0, -1.5, 6), (120, 1.5, 86)) + cuboid((26, -1.5, 0), (94, 1.5, 7))
    z, y = polar(75, 63.5)
    parts = [
        mc.Part("box", shaded(shell + union(lugs) - bore, "navy")),
        mc.Part("lid", shaded(lid + rod(4, 0, 0, 26, 94) - bore, "amber")),
        mc.Part("pin", shaded(rod(1.5, 0, 0, 8, 112), "steel")),
        mc.Part("wire", shaded(rod(0.25, y, z, -20, 140, 16), "copper")),
    ]
    return mc.Scene(parts, units="mm")


def with_opening_clip(glb):
    """Give the hinged box the clip "open", in which its lid turns by 90 degrees and back."""
    (length,) = struct.unpack_from("<I", glb, 12)
    document, binary = json.loads(glb[20 : 20 + length]), glb[20 + length :]
    half_angles = np.radians([0, -45, 0])
    turns = np.column_stack([np.sin(half_angles), np.zeros((3, 2)), np.cos(half_angles)])
    first = len(document["accessors"])
    for kind, values in ("SCALAR", np.float32([0, 1, 2])), ("VEC4", np.float32(turns)):
        uri = "data:application/octet-stream;base64," + base64.b64encode(values).decode()
        size, view = {"byteLength": values.nbytes}, len(document["bufferViews"])
        document["bufferViews"].append({"buffer": len(document["buffers"]), **size})
        document["buffers"].append({"uri": uri, **size})
        accessor = {"bufferView": view, "componentType": 5126, "count": 3, "type": kind}
        document["accessors"].append(accessor)
    document["accessors"][first] |= {"min": [0], "max": [2]}
    lid = next(n for n, node in enumerate(document["nodes"]) if node.get("name") == "lid")
    document["nodes"][lid]["scale"] = document["nodes"][lid].pop("matrix")[:11:5]
    channel = {"sampler": 0, "target": {"node": lid, "path": "rotation"}}
    sampler = {"input": first, "output": first + 1}
    document["animations"] = [{"name": "open", "channels": [channel], "samplers": [sampler]}]
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4s3I4s", b"glTF", 2, 20 + len(text) + len(binary), len(text), b"JSON")
    return header + text + binary


def upper_arm():
    """The one mesh of arm.urdf, in millimetres: a tapered link with a boss at each end."""
    outline = (disc(50) + disc(40, (0, 350))).hull()
    window = (disc(22, (0, 95)) + disc(17, (0, 265))).hull()
    solid = slab(outline - window, -25, 25).rotate((90, 0, 0)).to_mesh()
    return trimesh.Trimesh(solid.vert_properties[:, :3], solid.tri_verts, process=False)


def cell():
    """The surroundings of arm.urdf, in millimetres. Up is z, as for the robot."""
    table = cuboid((-400, -600, -40), (800, 600, 0))
    crate = cuboid((380, -480, 0), (660, -240, 140)) - cuboid((390, -470, 10), (650, -250, 150))
    parts = [
        mc.Part("table", shaded(table, "steel")),
        mc.Part("crate", shaded(crate, "teal")),
        mc.Part("post", shaded(slab(disc(15, (300, 300)), 0, 900), "copper")),
    ]
    return mc.Scene(parts, units="mm")


def prop(name, corners, material):
    """A model of one part from (n, 3, 3) corners in metres. Up is y."""
    faces = np.arange(3 * len(corners)).reshape(-1, 3)
    mesh = mc.Mesh(corners.reshape(-1, 3), faces, materials=[MATERIALS[material]])
    return mc.Scene([mc.Part(name, mesh)], units="m")


def corners_of(*solids):
    """The triangles of solids that are left to overlap, as an artist leaves them."""
    meshes = [solid.to_mesh() for solid in solids]
    return np.concatenate([mesh.vert_properties[:, :3][mesh.tri_verts] for mesh in meshes])


def barrel():
    """It lacks a triangle, and its upper hoop is inside out."""
    heights = np.linspace(0, 0.9, 7)
    staves = [(0.26 + 0.07 * np.sin(np.pi * z / 0.9), z) for z in heights]
    hoops = [slab(disc(0.34, segments=12), z, z + 0.05) for z in (0.18, 0.67)]
    solids = turned((0, 0), *staves, (0, 0.9), segments=12), *hoops
    body, lower, upper = (corners_of(solid.rotate((-90, 0, 0))) for solid in solids)
    front = np.linalg.norm(body.mean(axis=1) - (0.1, 0.5, 0.3), axis=1).argmin()
    return prop("barrel", np.r_[np.delete(body, front, axis=0), lower, upper[:, ::-1]], "copper")


def crate():
    """One triangle of its lid is flipped, and one of its posts is there twice."""
    body = corners_of(cuboid((-0.4, 0.02, -0.4), (0.4, 0.78, 0.4)))
    lid = body[:, :, 1].mean(axis=1).argmax()
    body[lid] = body[lid, ::-1].copy()
    feet = [(x, 0, z) for x in (-0.43, 0.33) for z in (-0.43, 0.33)]
    posts = [cuboid(foot, np.add(foot, (0.1, 0.8, 0.1))) for foot in feet]
    return prop("crate", np.r_[body, corners_of(*posts, posts[-1])], "amber")


def hut():
    """It has no floor and its chimney goes through the roof, as is usual. One wall is missing."""
    gable = CrossSection([[(-1.5, 0), (1.5, 0), (1.5, 2), (0, 3), (-1.5, 2)]])
    walls = corners_of(slab(gable, -2, 2))
    is_kept = walls[:, :, 1].any(axis=1) & (walls[:, :, 0] < 1.5).any(axis=1)
    chimney = corners_of(cuboid((0.5, 2, 0.6), (1, 3.3, 1.1)))
    return prop("hut", np.r_[walls[is_kept], chimney], "teal")


def main(folder):
    (folder / "props").mkdir(exist_ok=True)
    for make in (barrel, crate, hut):
        mc.export_glb(make(), folder / "props" / f"{make.__name__}.glb")
    mc.export_glb(hinged_box(), folder / "hinged_box.glb")
    animated = with_opening_clip((folder / "hinged_box.glb").read_bytes())
    (folder / "opening_box.glb").write_bytes(animated)
    (folder / "cell.3mf").write_bytes(write_3mf(cell(), Path("cell.3mf")).content)
    upper_arm().export(folder / "upper_arm.stl")
    mc.export_glb(gearbox(), folder / "gearbox.glb")
    mc.export_glb(vase(), folder / "vase.glb")
    (folder / "defects.obj").write_text(defects(), newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
