import numpy as np

import meshclash as mc
from oracles.buildings import Building, losses, room


def test_an_element_that_cannot_be_tessellated_is_named(load):
    file = room()
    file.element("BEAM", "Beam", file.box(100, 100, 0))
    scene = load(file)
    (loss,) = losses(scene)
    assert loss.startswith("the IfcBeam 'Beam' is missing: ")
    assert len(scene) == 2


def test_an_element_that_loses_one_item_is_named(load):
    file = room()
    file.element("BEAM", "Beam", file.box(100, 100, 100), file.box(100, 100, 0))
    (loss,) = losses(load(file))
    assert loss.startswith("the IfcBeam 'Beam' may be incomplete: ")


def test_damage_to_properties_is_no_loss(load):
    file = Building()
    file.element("WALL", "Wall", file.box(100, 100, 100))
    file.rooted("PROPERTYSET", "(#9999)")
    (note,) = load(file).notes
    assert not note.lossy
    assert "#9999, which is missing" in note.message


def test_no_damaged_entity_changes_the_geometry_in_silence(load):
    def geometry(scene):
        return [(part.bounds.round(6).tolist(), len(part.mesh.faces)) for part in scene]

    file = room(site=(500, 0, 0), site_x=(0, 1, 0))
    text = file.text()
    whole, silent = geometry(load(text)), []
    for line, choice in zip(file.lines, np.random.default_rng(0).integers(3, size=len(file.lines))):
        damaged = ("", line.replace("=IFC", "=IFX"), line[: len(line) // 2])[choice]
        try:
            scene = load(text.replace(line, damaged))
        except mc.LoadError:
            continue
        if geometry(scene) != whole and not losses(scene):
            silent.append((line, damaged))
    assert silent == []
