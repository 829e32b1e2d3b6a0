"""USD. OpenUSD composes the stage in a child process, since a damaged file can crash it."""

from collections import defaultdict
from importlib.util import find_spec

from meshclash import Mesh, Part, Scene
from meshclash.builtin.readers.usd import worker
from meshclash.builtin.readers.usd.animation import UsdAnimation
from meshclash.builtin.readers.usd.hierarchy import root_nodes
from meshclash.builtin.readers.usd.meshes import Meshes
from meshclash.builtin.readers.usd.records import Opened, Polygons, Stage
from meshclash.plugins import ReadContext, build_scene, run_isolated, unit_factor

_DEFAULT_UNIT = "cm"


def read(context: ReadContext) -> Scene:
    if find_spec("pxr") is None:  # only the child process imports it
        context.import_extra("pxr", "usd")
    meshes = Meshes(context)
    stage, made = _evaluate(context, meshes)
    for text, lossy in sorted(stage.notes, key=lambda note: not note[1]):
        context.note(text, lossy=lossy)
    unit = _metres_per_unit(context, stage)
    roots = root_nodes(context, stage, meshes, [mesh for _, mesh in made], unit)
    animation = UsdAnimation(context, made, unit) if stage.may_be_animated else None
    scene = build_scene(
        context, roots, unit, up=stage.up, allow_empty=stage.may_be_empty, animation=animation
    )
    if not len(scene):
        context.note("it defines no geometry")
    _ignore_stand_ins(scene)
    return scene


def _evaluate(context: ReadContext, meshes: Meshes) -> tuple[Stage, list[tuple[Polygons, Mesh]]]:
    """Run the child process, and make each mesh while it reads the next."""
    made: list[tuple[Polygons, Mesh]] = []

    def take(record: Opened | Polygons | None) -> None:
        if isinstance(record, Opened):
            context.dependencies += record.paths
        elif record is not None:
            made.append((record, meshes.of_polygons(record)))
            context.progress("reading meshes")

    context.progress("composing")
    request = worker.Request.of(context)
    stage = run_isolated(
        worker.read, request, library="OpenUSD", seconds=worker.SECONDS, on_yield=take
    )
    return stage, made


def _metres_per_unit(context: ReadContext, stage: Stage) -> float:
    if stage.metres_per_unit is not None:
        return stage.metres_per_unit
    if context.options.assume_units is None and stage.roots:
        context.note("it states no metersPerUnit, so it is in centimetres, as USD has it")
    return unit_factor(context.options.assume_units or _DEFAULT_UNIT, "m")


def _ignore_stand_ins(scene: Scene) -> None:
    """Ignore the pairs of a hidden collider and the drawn parts of its own rigid body."""
    bodies: dict[str, list[Part]] = defaultdict(list)
    for part in scene:
        if body := part.metadata.get("rigid_body"):
            bodies[body].append(part)
    for parts in bodies.values():
        hidden = [part.name for part in parts if not part.visible]
        drawn = [part.name for part in parts if part.visible]
        scene.ignored.update(frozenset((a, b)) for a in hidden for b in drawn)
