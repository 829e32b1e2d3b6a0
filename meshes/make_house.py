"""Write `house/architecture.ifc` and `house/services.ifc`. It needs the extra `ifc`.

Lengths are in metres, and the files are in millimetres. As in practice, the two projects have
different origins, and each file says where its own lies on the map.
"""

import uuid
from pathlib import Path

import ifcopenshell
import numpy as np
from ifcopenshell.api import (
    aggregate,
    context,
    feature,
    geometry,
    georeference,
    project,
    root,
    spatial,
    unit,
)
from ifcopenshell.util.shape_builder import ShapeBuilder

FOLDER = Path(__file__).parent / "house"
EAST, NORTH = 512_000, 5_403_000
MM = 1000
Z_TO_X = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])


class House:
    """A project with one storey. `origin` is where its own origin lies in the architect's."""

    def __init__(self, name, origin=(0, 0, 0)):
        self.name, self.origin = name, np.array(origin)
        self.file = file = project.create_file("IFC4")
        self.shapes = ShapeBuilder(file)
        above = root.create_entity(file, "IfcProject", name=name)
        unit.assign_unit(file)
        model = context.add_context(file, "Model")
        self.body = context.add_context(file, "Model", "Body", "MODEL_VIEW", parent=model)
        georeference.add_georeferencing(file)
        metre = unit.add_si_unit(file, "LENGTHUNIT")
        place = {"Eastings": EAST + origin[0], "Northings": NORTH + origin[1], "Scale": 1 / MM}
        georeference.edit_georeferencing(file, place, {"Name": "EPSG:25832", "MapUnit": metre})
        for kind, label in (("Site", "Plot"), ("Building", "House"), ("BuildingStorey", "Ground")):
            self.storey = root.create_entity(file, f"Ifc{kind}", name=label)
            aggregate.assign_object(file, [self.storey], above)
            above = self.storey

    def box(self, kind, name, low, high):
        x, y, z = np.subtract(high, low) * MM
        return self._element(kind, name, self.shapes.rectangle((x, y)), z, low, np.eye(3))

    def pipe(self, name, start, length, diameter):
        """Add a pipe that runs along X."""
        circle = self.shapes.circle(radius=diameter / 2 * MM)
        return self._element("IfcPipeSegment", name, circle, length * MM, start, Z_TO_X)

    def opening(self, host, low, high):
        opening = self.box("IfcOpeningElement", "Opening", low, high)
        feature.add_feature(self.file, opening, host)
        return opening

    def _element(self, kind, name, outline, length, at, rotation):
        element = root.create_entity(self.file, kind, name=name)
        shape = self.shapes.get_representation(self.body, self.shapes.extrude(outline, length))
        geometry.assign_representation(self.file, element, shape)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = rotation, at - self.origin
        geometry.edit_object_placement(self.file, element, pose)
        if kind != "IfcOpeningElement":
            spatial.assign_container(self.file, [element], self.storey)
        return element

    def save(self):
        """Write the file, with GlobalIds and a date that are the same each time."""
        for entity in self.file.by_type("IfcRoot"):
            guid = uuid.uuid5(uuid.NAMESPACE_OID, f"{self.name} {entity.id()}")
            entity.GlobalId = ifcopenshell.guid.compress(guid.hex)
        self.file.header.file_name.name = f"{self.name}.ifc"
        self.file.header.file_name.time_stamp = "2026-01-01T00:00:00"
        self.file.write(FOLDER / f"{self.name}.ifc")


def architecture():
    house = House("architecture")
    house.box("IfcSlab", "Floor", (0, 0, -0.2), (8, 5, 0))
    house.box("IfcWall", "North wall", (0, 4.7, 0), (8, 5, 3))
    house.box("IfcWall", "West wall", (0, 0, 0), (0.3, 4.7, 3))
    house.box("IfcColumn", "Column", (5.8, 0, 0), (6.1, 0.3, 2.6))
    house.box("IfcBeam", "Beam", (5.8, 0, 2.6), (6.1, 4.7, 3))
    partition = house.box("IfcWall", "Partition", (3, 0, 0), (3.15, 4.7, 3))
    house.opening(partition, (2.9, 2.4, 2.26), (3.25, 3.1, 2.76))  # for the duct
    doorway = house.opening(partition, (2.9, 0.6, -0.1), (3.25, 1.5, 2.1))
    door = house.box("IfcDoor", "Door", (3.05, 0.58, 0), (3.1, 1.52, 2.12))  # 20 mm into the wall
    feature.add_filling(house.file, doorway, door)
    house.save()


def services():
    house = House("services", origin=(10, 20, 0))
    house.box("IfcDuctSegment", "Supply duct", (1, 2.5, 2.36), (7.5, 3, 2.66))  # 60 mm too high
    house.pipe("Cold water", (1, 2.2, 0.5), 4, 0.04)  # The partition has no hole for it.
    house.pipe("Heating", (3.5, 4.65, 1.2), 4, 0.06)  # 20 mm from the north wall
    house.save()


if __name__ == "__main__":
    architecture()
    services()
