"""Small IFC files, written entity by entity."""

from pathlib import Path


def real(*numbers):
    return ",".join(f"{float(each):.15E}" for each in numbers)


class Building:
    """A site with one building and one storey. Lengths are in the file's unit."""

    def __init__(self, schema="IFC4", prefix=".MILLI.", site=(0, 0, 0), site_x=(1, 0, 0), ids="A"):
        self.schema, self.lines, self._ids, self._contained = schema, [], ids, []
        self.unit = self.add("SIUNIT", f"*,.LENGTHUNIT.,{prefix},.METRE.")
        self.context = self.add(
            "GEOMETRICREPRESENTATIONCONTEXT", f"$,'Model',3,1.E-5,{self.axes()},$"
        )
        units = self.add("UNITASSIGNMENT", f"({self.unit})")
        self.project = self.rooted("PROJECT", f"$,$,$,({self.context}),{units}", "Project")
        self._origin = self.add("LOCALPLACEMENT", f"$,{self.axes(site, site_x)}")
        above = self.project
        for kind, name, rest in (
            ("SITE", "Plot", 5),
            ("BUILDING", "House", 3),
            ("BUILDINGSTOREY", "Ground", 1),
        ):
            self.storey = self.rooted(kind, f"$,{self._origin},$,$,.ELEMENT.{',$' * rest}", name)
            self.rooted("RELAGGREGATES", f"{above},({self.storey})")
            above = self.storey

    def add(self, kind, attributes):
        number = f"#{len(self.lines) + 1}"
        self.lines.append(f"{number}=IFC{kind}({attributes});")
        return number

    def rooted(self, kind, attributes, name=None):
        global_id = f"0{self._ids}{len(self.lines) + 1:020}"
        return self.add(kind, f"'{global_id}',$,{f'{name!r}' if name else '$'},$,{attributes}")

    def axes(self, at=(0, 0, 0), x=(1, 0, 0)):
        point = self.add("CARTESIANPOINT", f"({real(*at)})")
        z, x = (self.add("DIRECTION", f"({real(*each)})") for each in ((0, 0, 1), x))
        return self.add("AXIS2PLACEMENT3D", f"{point},{z},{x}")

    def box(self, x, y, z, at=(0, 0, 0)):
        """A box whose lowest corner is `at`."""
        corners = ((0, 0), (x, 0), (x, y), (0, y))
        points = [self.add("CARTESIANPOINT", f"({real(*each)})") for each in corners]
        outline = self.add("POLYLINE", f"({','.join(points)},{points[0]})")
        return self._extruded(self.add("ARBITRARYCLOSEDPROFILEDEF", f".AREA.,$,{outline}"), z, at)

    def cylinder(self, radius, height):
        centre = self.add("AXIS2PLACEMENT2D", f"{self.add('CARTESIANPOINT', '(0.,0.)')},$")
        profile = self.add("CIRCLEPROFILEDEF", f".AREA.,$,{centre},{real(radius)}")
        return self._extruded(profile, height, (0, 0, 0))

    def _extruded(self, profile, height, at):
        up = self.add("DIRECTION", "(0.,0.,1.)")
        return self.add("EXTRUDEDAREASOLID", f"{profile},{self.axes(at)},{up},{real(height)}")

    def representation(self, *items, identifier="Body"):
        attributes = f"{self.context},'{identifier}','SweptSolid',({','.join(items)})"
        return self.add("SHAPEREPRESENTATION", attributes)

    def mapped(self, *items):
        source = self.add("REPRESENTATIONMAP", f"{self.axes()},{self.representation(*items)}")
        origin = self.add("CARTESIANPOINT", "(0.,0.,0.)")
        target = self.add("CARTESIANTRANSFORMATIONOPERATOR3D", f"$,$,{origin},1.,$")
        return self.add("MAPPEDITEM", f"{source},{target}")

    def element(self, kind, name, *items, at=(0, 0, 0), others=(), contained=True):
        """An element with a body of `items`, and with `others` as further representations."""
        import ifcopenshell

        shapes = [*others, *([self.representation(*items)] if items else [])]
        shape = self.add("PRODUCTDEFINITIONSHAPE", f"$,$,({','.join(shapes)})") if shapes else "$"
        placement = self.add("LOCALPLACEMENT", f"{self._origin},{self.axes(at)}")
        declared = ifcopenshell.schema_by_name(self.schema).declaration_by_name(f"IFC{kind}")
        rest = ",$" * (declared.attribute_count() - 7)
        element = self.rooted(kind, f"$,{placement},{shape}{rest}", name)
        self._contained += [element] * contained
        return element

    def opening(self, host, item, filling=None):
        opening = self.element("OPENINGELEMENT", "Opening", item, contained=False)
        self.rooted("RELVOIDSELEMENT", f"{host},{opening}")
        if filling:
            self.rooted("RELFILLSELEMENT", f"{opening},{filling}")

    def on_map(self, east, north, x=(1, 0), scale=1, crs="EPSG:25832"):
        """Place the project on a map whose unit is the metre."""
        metre = self.add("SIUNIT", "*,.LENGTHUNIT.,$,.METRE.")
        target = self.add("PROJECTEDCRS", f"'{crs}',$,$,$,$,$,{metre}")
        self.add("MAPCONVERSION", f"{self.context},{target},{real(east, north, 0, *x, scale)}")

    def text(self):
        if self._contained:
            members, self._contained = ",".join(self._contained), []
            self.rooted("RELCONTAINEDINSPATIALSTRUCTURE", f"({members}),{self.storey}")
        header = (
            "FILE_DESCRIPTION((''),'2;1');\nFILE_NAME('','',(''),(''),'','','');\n"
            f"FILE_SCHEMA(('{self.schema}'));"
        )
        data = "\n".join(self.lines)
        sections = f"HEADER;\n{header}\nENDSEC;\nDATA;\n{data}\nENDSEC;"
        return f"ISO-10303-21;\n{sections}\nEND-ISO-10303-21;\n"

    def save(self, path):
        Path(path).write_text(self.text(), encoding="utf-8")
        return path


def room(schema="IFC4", **options):
    """A wall of 4 x 0.2 x 3 m, whose door has a frame that reaches 20 mm into it, and a space."""
    file = Building(schema, **options)
    wall = file.element("WALLSTANDARDCASE", "Wall", file.box(4000, 200, 3000))
    door = file.element("DOOR", "Door", file.box(1040, 100, 2000), at=(980, 50, 0))
    file.opening(wall, file.box(1000, 400, 2100, (1000, -100, -100)), door)
    file.element("SPACE", "Hall", file.box(4000, 4000, 3000), contained=False)
    return file


def losses(scene):
    return [note.message for note in scene.notes if note.lossy]
