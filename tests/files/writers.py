"""Small files of each format, written here so that the tests know what is in them."""

import base64
import io
import json
import struct
import zipfile

import numpy as np
import PIL.Image

# A pyramid on a square: one quad and four triangles.
POINTS = np.array([[0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0], [1, 1, 1.5]])
POLYGONS = [[0, 1, 4], [3, 2, 1, 0], [1, 2, 4], [2, 3, 4], [3, 0, 4]]
TRIANGLES = np.array([[0, 1, 4], [3, 2, 1], [1, 0, 3], [1, 2, 4], [2, 3, 4], [3, 0, 4]])


def row(values):
    """Join numbers, with all their digits. Any that are text already are kept as they are."""
    return " ".join(each if isinstance(each, str) else f"{each:.17g}" for each in np.ravel(values))


def obj(points=POINTS, polygons=POLYGONS):
    lines = [f"v {row(p)}" for p in points] + [f"f {row(np.add(f, 1))}" for f in polygons]
    return ("\n".join(lines) + "\n").encode()


def _records(points, polygons):
    return "".join(row(each) + "\n" for each in [*points, *([len(f), *f] for f in polygons)])


def off(points=POINTS, polygons=POLYGONS):
    return f"OFF\n{len(points)} {len(polygons)} 0\n{_records(points, polygons)}".encode()


def ply(points=POINTS, polygons=POLYGONS, form="ascii"):
    header = (
        f"ply\nformat {form} 1.0\nelement vertex {len(points)}\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element face {len(polygons)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    if form == "ascii":
        return (header + _records(points, polygons)).encode()
    order = ">" if "big" in form else "<"
    faces = b"".join(struct.pack(f"{order}B{len(f)}i", len(f), *f) for f in polygons)
    return header.encode() + np.asarray(points, order + "f8").tobytes() + faces


def binary_ply(points=POINTS, polygons=POLYGONS):
    return ply(points, polygons, "binary_little_endian")


def stl(name="pyramid", points=POINTS, faces=TRIANGLES):
    facets = (
        "facet normal 0 0 0\n outer loop\n"
        + "".join(f"  vertex {row(p)}\n" for p in corners)
        + " endloop\nendfacet\n"
        for corners in points[faces]
    )
    return f"solid {name}\n{''.join(facets)}endsolid {name}\n".encode()


def binary_stl(header=b""):
    facets = (struct.pack("<12fH", 0, 0, 0, *each.ravel(), 0) for each in POINTS[TRIANGLES])
    return header.ljust(80) + struct.pack("<I", len(TRIANGLES)) + b"".join(facets)


def png(color=(255, 0, 0)):
    stream = io.BytesIO()
    PIL.Image.new("RGB", (2, 2), color).save(stream, "PNG")
    return stream.getvalue()


class Gltf:
    """The pyramid in one node. Tests change `document` before they ask for the bytes."""

    def __init__(self):
        self.buffer = b""
        self.document = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
        self.primitive = {
            "attributes": {"POSITION": self.accessor(POINTS)},
            "indices": self.accessor(TRIANGLES.reshape(-1, 1), "u2"),
        }
        self.node = {"name": "pyramid", "mesh": 0}
        self.document |= {
            "meshes": [{"primitives": [self.primitive]}],
            "nodes": [self.node],
            "scenes": [{"nodes": [0]}],
        }

    def view(self, data, **more):
        views = self.document["bufferViews"]
        views.append({"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data), **more})
        self.buffer += data + bytes(-len(data) % 4)
        return len(views) - 1

    def accessor(self, rows, kind="f4", **more):
        rows = np.asarray(rows, "<" + kind)
        component = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}[kind]
        item = {"bufferView": self.view(rows.tobytes()), "componentType": component}
        item |= {"count": len(rows), "type": f"VEC{rows.shape[1]}".replace("VEC1", "SCALAR")}
        self.document["accessors"].append(item | more)
        return len(self.document["accessors"]) - 1

    def text(self, uri=None):
        uri = (
            uri or "data:application/octet-stream;base64," + base64.b64encode(self.buffer).decode()
        )
        buffers = [{"uri": uri, "byteLength": len(self.buffer)}]
        return json.dumps(self.document | {"buffers": buffers}, indent=1).encode()

    def binary(self):
        text = json.dumps(self.document | {"buffers": [{"byteLength": len(self.buffer)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.buffer), b"BIN") + self.buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def archive(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as zipped:
        for name, content in members.items():
            zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def mesh_3mf(points=POINTS, faces=TRIANGLES):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in points)
    triangles = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in faces)
    return f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>"


MESH_3MF = mesh_3mf()


def model_3mf(resources=None, build='<item objectid="1"/>', attributes=""):
    resources = resources or f'<object id="1" name="pyramid">{MESH_3MF}</object>'
    return (
        '<model xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02" '
        f'xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06" {attributes}>'
        f"<resources>{resources}</resources><build>{build}</build></model>"
    )


def threemf(*arguments, **options):
    return archive({"3D/3dmodel.model": model_3mf(*arguments, **options)})


def shape_3dxml(faces=None, points=POINTS):
    faces = faces or f'<Faces><Face triangles="{row(TRIANGLES)}"/></Faces>'
    return (
        f'<XMLRepresentation xmlns="http://www.3ds.com/xsd/3DXML"><Root><Rep>{faces}<VertexBuffer>'
        f"<Positions>{','.join(map(row, points))}</Positions></VertexBuffer></Rep></Root>"
        "</XMLRepresentation>"
    )


def members_3dxml(*shapes):
    """Write an assembly of products that are all called "plate", 10 apart along x."""
    shapes = shapes or [shape_3dxml()]
    products = "".join(
        f'<Reference3D id="p{n}" name="plate"/>'
        f'<ReferenceRep id="r{n}" format="TESSELLATED" associatedFile="urn:3DXML:{n}.3DRep"/>'
        f'<InstanceRep id="s{n}"><IsAggregatedBy>p{n}</IsAggregatedBy>'
        f"<IsInstanceOf>r{n}</IsInstanceOf></InstanceRep>"
        f'<Instance3D id="i{n}" name="plate-{n}"><IsAggregatedBy>1</IsAggregatedBy>'
        f"<IsInstanceOf>p{n}</IsInstanceOf>"
        f"<RelativeMatrix>1 0 0 0 1 0 0 0 1 {10 * n} 0 0</RelativeMatrix></Instance3D>"
        for n in range(len(shapes))
    )
    return {
        "Manifest.xml": "<Manifest><Root>top.3dxml</Root></Manifest>",
        "top.3dxml": '<Model_3dxml><ProductStructure root="1"><Reference3D id="1" name="top"/>'
        f"{products}</ProductStructure></Model_3dxml>",
        **{f"{n}.3DRep": shape for n, shape in enumerate(shapes)},
    }


def threedxml(*shapes):
    return archive(members_3dxml(*shapes))


def dae(points=POINTS, polygons=POLYGONS, *, nodes=None, library="", metres=1):
    nodes = nodes or '<node name="pyramid"><instance_geometry url="#shape"/></node>'
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="{metres}" name="unit"/></asset>
<library_geometries><geometry id="shape"><mesh>
<source id="points"><float_array id="numbers" count="{np.size(points)}">{row(points)}</float_array>
<technique_common><accessor source="#numbers" count="{len(points)}" stride="3">
<param name="X"/><param name="Y"/><param name="Z"/></accessor></technique_common></source>
<vertices id="vertices"><input semantic="POSITION" source="#points"/></vertices>
<polylist count="{len(polygons)}"><input semantic="VERTEX" source="#vertices" offset="0"/>
<vcount>{row([len(each) for each in polygons])}</vcount><p>{row(np.concatenate(polygons))}</p>
</polylist></mesh></geometry></library_geometries>{library}
<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene>
</COLLADA>
""".encode()


SAMPLES = {
    "text.obj": obj(),
    "text.off": off(),
    "text.ply": ply(),
    "text.stl": stl(),
    "text.gltf": Gltf().text(),
    "text.dae": dae(),
    "little.ply": binary_ply(),
    "big.ply": ply(form="binary_big_endian"),
    "binary.stl": binary_stl(),
    "binary.glb": Gltf().binary(),
    "zipped.3mf": threemf(),
    "zipped.3dxml": threedxml(),
}


def triangles(scene):
    """Return the corners of every triangle, in world space."""
    return np.concatenate(
        [(p.mesh.vertices @ p.pose[:3, :3].T + p.pose[:3, 3])[p.mesh.faces] for p in scene]
    )


def surface(corners):
    """Return the triangles in a form that ignores their order and their first corners."""
    rows = [list(map(tuple, each)) for each in np.asarray(corners).tolist()]
    return sorted(min(each[n:] + each[:n] for n in range(3)) for each in rows)


PYRAMID = surface(POINTS[TRIANGLES])
