"""COLLADA (DAE). Each node with geometry is a part, with all its materials.

pycollada parses the file. trimesh's layer over pycollada is not used, because it loses the nodes'
names, instances and skinned meshes, and hides errors.
"""

import io
import zipfile
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import collada
import numpy as np

from meshclash import Material, Mesh, Scene
from meshclash.builtin.readers._arrays import Array
from meshclash.plugins import MaterialLoader, Node, Patch, ReadContext, build_scene, triangulate


class _Document(collada.Collada):  # type: ignore[misc]
    """A document that raises for an error in geometry, but not in a light, camera or material."""

    def _loadGeometry(self) -> None:
        self._strictly(super()._loadGeometry)

    def _loadControllers(self) -> None:
        self._strictly(super()._loadControllers)

    def _loadAnimations(self) -> None:
        pass

    def _strictly(self, load: Callable[[], None]) -> None:
        known = len(self.errors)
        load()
        if self.errors[known:]:
            raise ValueError(f"its geometry is not valid: {self.errors[known].msg}")


def read(context: ReadContext) -> Scene:
    content = context.read()
    if zipfile.is_zipfile(io.BytesIO(content)):  # pycollada would unpack it, whatever its size
        raise ValueError("it is a zip archive; unpack it first")
    try:
        document = _Document(io.BytesIO(content), ignore=[collada.common.DaeError])
    except collada.common.DaeError as error:
        cause = (
            "truncated" if b"</COLLADA>" not in content and b"<COLLADA" in content else "not valid"
        )
        raise ValueError(f"it is {cause}: {error.msg}") from None
    visual_scene = document.scene or next(iter(document.scenes), None)
    if visual_scene is None:
        causes = (each.msg for each in document.errors[-2:])
        raise ValueError("; ".join(["it has no scene, or one that is not valid", *causes]))
    for geometry in document.geometries:
        _restore_nans(geometry)
    roots = _Converter(context).nodes(visual_scene)
    return build_scene(context, roots, document.assetInfo.unitmeter or 1.0)


def _restore_nans(geometry: Any) -> None:
    """Put back the NaNs that pycollada reads as 0, so that the rules can report them."""
    for source in geometry.sourceById.values():
        if isinstance(source, collada.source.FloatSource):
            text = source.xmlnode.findtext("{*}float_array") or ""
            if (
                "n" in text.lower()
                and len(given := np.fromstring(text, sep=" ")) == source.data.size
            ):
                source.data.flat[np.isnan(given)] = np.nan


class _Converter:
    """Makes each node, mesh and material once, however often it is used."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._loader = MaterialLoader(context)
        self._meshes: dict[object, Mesh | None] = {}
        self._materials: dict[str, Material] = {}

    def nodes(self, visual_scene: Any) -> list[Node]:
        _require_all(visual_scene, visual_scene.nodes)
        nodes = {each: Node() for each in visual_scene.nodes}
        pending = list(nodes)
        while pending:
            given = pending.pop()
            node = nodes[given]
            _require_all(given, given.children)
            node.name, node.matrix = given.name or given.id or "", given.matrix.astype(np.float64)
            node.mesh = self._mesh(given.children)
            for child in given.children:
                if isinstance(child, collada.scene.Node):
                    child = child.node if isinstance(child, collada.scene.NodeNode) else child
                    if child not in nodes:
                        nodes[child] = Node()
                        pending.append(child)
                    node.children.append(nodes[child])
        return [nodes[each] for each in visual_scene.nodes]

    def _mesh(self, children: list[Any]) -> Mesh | None:
        uses = tuple(
            (
                getattr(each, "geometry", None) or each.controller,
                tuple((bound.symbol, self._material(bound.target)) for bound in each.materials),
            )
            for each in children
            if isinstance(each, collada.scene.GeometryNode | collada.scene.ControllerNode)
        )
        if uses not in self._meshes:
            patches = [each for shape, bound in uses for each in self._patches(shape, dict(bound))]
            self._meshes[uses] = Patch.join(patches).to_mesh() if patches else None
        return self._meshes[uses]

    def _patches(self, shape: Any, materials: dict[str, Material]) -> list[Patch]:
        if isinstance(shape, collada.controller.Morph):
            self._context.note("it has morph targets; the rest pose was checked")
            return self._patches(shape.source_geometry, materials)
        if isinstance(shape, collada.controller.Skin):
            self._context.note("it has a skin; the rest pose was checked")
            bind = shape.bind_shape_matrix.astype(np.float64)
            linear, translation = bind[:3, :3], bind[:3, 3]
            return [
                replace(each, vertices=each.vertices @ linear.T + translation, normals=None)
                for each in self._patches(shape.geometry, materials)
            ]
        patches = []
        for primitive in shape.primitives:
            if isinstance(primitive, collada.lineset.LineSet):
                self._context.note("its lines were left out")
            elif primitive.xmlnode.find("{*}ph") is not None:
                raise ValueError("it has polygons with holes (<ph>); export it as triangles")
            elif primitive.vertex is not None and len(primitive.index):
                self._context.unpack(primitive.index.nbytes)
                used = [materials[primitive.material]] if primitive.material in materials else []
                patches.append(replace(_patch(primitive), materials=used))
        return patches

    def _material(self, given: Any) -> Material:
        if given.id not in self._materials:
            effect = given.effect
            images = {key: _image(getattr(effect, key)) for key in (*effect.supported, "bumpmap")}
            base = images.pop("diffuse")
            color = effect.diffuse[:3] if isinstance(effect.diffuse, tuple) else (1, 1, 1)
            others = [each for each in images.values() if each]
            name = given.name or given.id
            self._materials[given.id] = self._loader.make(name, color, base, others)
        return self._materials[given.id]


def _require_all(parent: Any, loaded: list[Any]) -> None:
    """Raise if pycollada has dropped a child or a transform that it could not read."""
    kept = {each.xmlnode for each in (*loaded, *getattr(parent, "transforms", ()))}
    shapes = ("node", "instance_node", "instance_geometry", "instance_controller")
    tags = (*shapes, "matrix", "translate", "rotate", "scale", "skew", "lookat")
    for element in parent.xmlnode.iterchildren(*("{*}" + tag for tag in tags)):
        if element not in kept:
            what = " ".join(filter(None, [element.tag.rpartition("}")[2], element.get("url")]))
            raise ValueError(
                f"the <{what}> on line {element.sourceline} is not valid, is in a cycle, "
                "or refers to something that is missing"
            )


def _image(value: object) -> str | None:
    if not isinstance(value, collada.material.Map):
        return None
    return unquote(value.sampler.surface.image.path or "").removeprefix("file://") or None


def _patch(primitive: Any) -> Patch:
    """Make a vertex for each corner, since a corner has a separate index for each attribute."""
    indices = primitive.index.reshape(-1, primitive.nindices)
    sizes = getattr(primitive, "vcounts", np.full(len(indices) // 3, 3)).astype(np.int64)
    if sizes.sum() != len(indices) or sizes.min() < 3 or indices.min() < 0:
        raise ValueError("a list of polygons has a negative index, or the wrong number of corners")
    stated = int(primitive.xmlnode.get("count", 0))
    if len(sizes) < stated and not primitive.xmlnode.tag.endswith(("strips", "fans")):
        raise ValueError(
            f"a list of polygons holds {len(sizes):,} of the {stated:,} that it counts"
        )

    def at_corners(semantic: str) -> Array | None:
        if not primitive.sources.get(semantic):
            return None
        offset, *_, source = primitive.sources[semantic][0]
        values: Array = source.data[indices[:, offset]]
        return values

    vertices, uv, colors = map(at_corners, ("VERTEX", "TEXCOORD", "COLOR"))
    assert vertices is not None
    triangles = triangulate(vertices, np.arange(len(indices)), sizes)
    patch = Patch(
        vertices,
        triangles.faces,
        uv=None if uv is None else uv[:, :2],
        normals=at_corners("NORMAL"),
        source_face=triangles.source_face,
    )
    return patch if colors is None else patch.with_vertex_colors(colors)
