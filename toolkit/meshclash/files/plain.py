"""Any format, as trimesh reads it."""

import trimesh

from meshclash.files.context import ReadContext
from meshclash.files.units import unit_symbol
from meshclash.mesh.material import Material
from meshclash.mesh.mesh import Mesh
from meshclash.scene.part import Part, Source
from meshclash.scene.scene import Scene


def read(context: ReadContext) -> Scene:
    context.read()
    loaded = trimesh.load_scene(context.path, process=False)
    meshes = {name: _mesh(each) for name, each in loaded.geometry.items() if hasattr(each, "faces")}
    scene = Scene(units=unit_symbol(loaded.units) if loaded.units else None)
    for node in loaded.graph.nodes_geometry:
        pose, geometry = loaded.graph[node]
        if geometry in meshes:
            source = Source(context.path.absolute(), str(node))
            scene.add(Part(str(node), meshes[geometry], pose, source=source))
    if not len(scene):
        raise ValueError("it holds no faces")
    return scene


def _mesh(mesh: trimesh.Trimesh) -> Mesh:
    material = getattr(mesh.visual, "material", None)
    materials = []
    if material is not None:
        texture = getattr(material, "baseColorTexture", None)
        materials.append(Material(color=tuple(material.main_color / 255), texture=texture))
    return Mesh(mesh.vertices, mesh.faces, uv=getattr(mesh.visual, "uv", None), materials=materials)
