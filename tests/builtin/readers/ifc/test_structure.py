import pytest

import meshclash as mc
from oracles.buildings import Building, room


def pairs(scene, **options):
    return {(clash.a, clash.b) for clash in scene.clashes(**options) if not clash.passes}


def test_a_part_has_its_place_its_id_and_its_class(load):
    file = room()
    wall = load(file)["Wall"]
    assert wall.path == ("Plot", "House", "Ground", "Wall")
    assert f"IFCWALLSTANDARDCASE('{wall.metadata['id']}'" in file.text()
    assert (wall.metadata["class"], wall.metadata["storey"]) == ("IfcWallStandardCase", "Ground")


def test_repeated_and_absent_names_get_the_id(load):
    file = Building()
    for name in ("Post", "Post", None):
        file.element("COLUMN", name, file.box(1, 1, 1))
    scene = load(file)
    stems = "Post", "Post", "IfcColumn"
    assert [p.name for p in scene] == [f"{s} ({p.metadata['id']})" for s, p in zip(stems, scene)]


def test_a_repeated_global_id_is_no_id(load):
    file = room()
    wall, door = (part.metadata["id"] for part in load(file))
    scene = load(file.text().replace(door, wall))
    assert not any("id" in part.metadata for part in scene)
    assert f"share a GlobalId, such as {wall}" in scene.notes[-1].message


def test_a_class_selects_its_subclasses_its_types_and_its_parts(load):
    file = room("IFC2X3")
    pipe = file.element("FLOWSEGMENT", "Pipe", file.box(1, 1, 1))
    file.element("FLOWSEGMENT", "Duct", file.box(1, 1, 1))
    kind = file.rooted("PIPESEGMENTTYPE", "$,$,$,$,$,.RIGIDSEGMENT.", "Copper")
    file.rooted("RELDEFINESBYTYPE", f"({pipe}),{kind}")
    layer = file.element("BUILDINGELEMENTPART", "Plaster", file.box(1, 1, 1), contained=False)
    file.rooted("RELAGGREGATES", f"{file.element('WALL', 'Partition')},({layer})")
    scene = load(file)
    assert scene.select("class=IfcWall") == ["Wall", "Plaster"]
    assert scene.select("class=IfcWallStandardCase") == ["Wall"]
    assert scene.select("class=IfcPipe*") == scene.select("type=Copper") == ["Pipe"]
    assert scene.select("class=IfcFlowSegment") == ["Pipe", "Duct"]
    assert scene["Plaster"].path[-2:] == ("Partition", "Plaster")


def test_a_cycle_of_aggregates_is_refused(load):
    file = Building()
    a, b = (file.element("BEAM", name, file.box(1, 1, 1)) for name in "ab")
    file.rooted("RELAGGREGATES", f"{a},({b})")
    file.rooted("RELAGGREGATES", f"{b},({a})")
    with pytest.raises(mc.LoadError, match="node_depth"):
        load(file)


def aggregate(file, a, b):
    file.rooted("RELAGGREGATES", f"{file.element('ELEMENTASSEMBLY', 'Truss')},({a},{b})")


def join(file, a, b):
    file.rooted("RELCONNECTSPATHELEMENTS", f"$,{a},{b},(),(),.ATSTART.,.ATEND.")


def cover(file, a, b):
    file.rooted("RELCOVERSBLDGELEMENTS", f"{a},({b})")


def connect(file, a, b):
    ports = [file.element("DISTRIBUTIONPORT", "Port", contained=False) for _ in range(2)]
    for port, owner in zip(ports, (a, b)):
        if file.schema == "IFC4":
            file.rooted("RELNESTS", f"{owner},({port})")
        else:
            file.rooted("RELCONNECTSPORTTOELEMENT", f"{port},{owner}")
    file.rooted("RELCONNECTSPORTS", f"{ports[0]},{ports[1]},$")


@pytest.mark.parametrize("schema", ["IFC2X3", "IFC4"])
@pytest.mark.parametrize("relate", [aggregate, join, cover, connect])
def test_only_the_pair_that_belongs_together_is_left_out(load, schema, relate):
    file = Building(schema)
    a, b, _ = (
        file.element("COVERING", name, file.box(100, 100, 100), at=(x, x, x))
        for name, x in zip("abc", (0, 20, 40))
    )
    relate(file, a, b)
    scene = load(file)
    assert pairs(scene) == {("a", "c"), ("b", "c")}
    assert pairs(scene, related=True) - pairs(scene) == {("a", "b")}


def test_a_duplicate_in_an_assembly_is_still_a_clash(load):
    file = Building()
    aggregate(file, *(file.element("BEAM", name, file.box(100, 100, 100)) for name in "ab"))
    assert [clash.kind for clash in load(file).clashes()] == ["duplicate"]


def test_relations_hold_within_one_file_and_outlast_a_scene_file(load, tmp_path):
    scene = load(room(), room(site=(0, 10, 0)))
    expected = {("Wall", "Wall_1"), ("Door", "Door_1"), ("Wall", "Door_1"), ("Door", "Wall_1")}
    assert pairs(scene) == expected
    mc.save(scene, tmp_path / "both.meshclash.json")
    assert pairs(mc.load(tmp_path / "both.meshclash.json")) == expected


def test_collide_says_how_many_pairs_it_left_out(workspace):
    room().save("house.ifc")
    outcome = workspace.run("collide", "house.ifc", "-t", "2mm")
    assert outcome.status == 0
    assert "1 related pair was left out" in outcome.out
    report = workspace.run("collide", "house.ifc", "--format", "json").json
    assert (report["clashes"], report["related_left_out"]) == ([], 1)
    outcome = workspace.run("collide", "house.ifc", "--related", "--format", "json")
    (clash,) = outcome.json["clashes"]
    assert (outcome.status, outcome.json["related_left_out"], clash["related"]) == (1, 0, True)
    assert clash["depth"] == pytest.approx(0.02)
