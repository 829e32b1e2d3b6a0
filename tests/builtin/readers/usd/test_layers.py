"""Which files a stage reaches, and what becomes of those that are missing or damaged."""

import random
import zipfile

import pytest

import meshclash as mc
from files.reading import read_model
from oracles.formats.usd import METRES, asset, box, corners_by_id, cube, layer, losses, moved, prim

CLIP = layer(prim("", "c", "double size.timeSamples = {1: SIZE}", specifier="over"))


def referrer(path, arc="references", name="copy"):
    return prim("", name, meta=f"{arc} = @{path}@")


def variants(choice, **paths):
    options = (f'"{name}" (references = @{path}@) {{\n}}' for name, path in paths.items())
    meta = f'variants = {{\nstring v = "{choice}"\n}}\nvariantSets = "v"'
    return prim("", "copy", 'variantSet "v" = {', *options, "}", meta=meta)


def clipped(path):
    """A Cube whose size comes from a value clip, or from a template of clips."""
    listed = f"asset[] assetPaths = [@{path}@]\ndouble2[] active = [(1, 0)]"
    template = f'string templateAssetPath = "{path}"\n' + "\n".join(
        f"double template{each} = 1" for each in ("StartTime", "EndTime", "Stride")
    )
    clips = f'{template if "#" in path else listed}\nstring primPath = "/c"'
    return prim("Cube", "copy", meta=f"clips = {{\ndictionary default = {{\n{clips}\n}}\n}}")


def pack(path, members):
    with zipfile.ZipFile(path, "w") as package:
        for name, content in members.items():
            package.writestr(name, content)
    return path


def crate(folder, text):
    from pxr import Sdf

    written = Sdf.Layer.CreateAnonymous()
    written.ImportFromString(text)
    written.Export(str(folder / "crate.usdc"))
    return (folder / "crate.usdc").read_bytes()


# Each way to name a file, as the prims and the header of a layer.
WAYS = {
    "reference": lambda path: (referrer(path), ""),
    "payload": lambda path: (referrer(path, "payload"), ""),
    "sublayer": lambda path: ("", f"subLayers = [@{path}@]"),
    "variant": lambda path: (variants("a", a=path), ""),
    "arguments": lambda path: (referrer(f"{path}:SDF_FORMAT_ARGS:a=b"), ""),
    "expression": lambda path: (
        referrer('`"${FILE}"`'),
        f'expressionVariables = {{\nstring FILE = "{path}"\n}}',
    ),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("form", ["relative", "absolute", "link", "package"])
def test_a_file_outside_is_reached_only_under_a_root(load, tmp_path, way, form):
    (tmp_path / "outside.usda").write_text(asset())
    (tmp_path / "models/link.usda").symlink_to(tmp_path / "outside.usda")
    pack(tmp_path / "outside.usdz", {"a.usda": asset()})
    paths = {"relative": "../outside.usda", "absolute": tmp_path / "outside.usda"}
    paths |= {"link": "link.usda", "package": "../outside.usdz[a.usda]"}
    prims, header = WAYS[way](paths[form])
    scene = load(cube("own"), prims, header=f"{METRES}\n{header}")
    assert len(scene) == 1 and "outside its own folder" in losses(scene)[0]
    scene = load(cube("own"), prims, header=f"{METRES}\n{header}", root=tmp_path)
    assert (len(scene), losses(scene)) == (2, [])


def test_a_layer_in_a_package_reaches_no_further(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "outside.usda").write_text(asset())
    root = layer(cube("own"), referrer("sub/a.usda"), referrer(tmp_path / "outside.usda", name="x"))
    inner = layer(referrer("./b.usda"), header='defaultPrim = "copy"')
    members = {"root.usda": root, "sub/a.usda": inner, "sub/b.usda": asset()}
    scene = mc.load(pack(tmp_path / "models/a.usdz", members))
    assert list(corners_by_id(scene)) == ["/own", "/copy"]
    assert "outside its own folder" in losses(scene)[0]


def test_the_current_folder_is_not_searched_and_a_url_is_refused(load, tmp_path, monkeypatch):
    (tmp_path / "here.usda").write_text(asset())
    monkeypatch.chdir(tmp_path)
    assert "no such file" in losses(load(cube(), referrer("here.usda")))[0]
    assert "URL" in losses(load(cube(), referrer(f"file://{tmp_path}/here.usda")))[0]


def test_a_referring_layer_overrides_expression_variables(load, tmp_path):
    header = 'defaultPrim = "copy"\nexpressionVariables = {\nstring FILE = "%s"\n}'
    (tmp_path / "models/a.usda").write_text(layer(referrer("`${FILE}`"), header=header % "no.usda"))
    (tmp_path / "models/b.usda").write_text(asset())
    scene = load(referrer("a.usda"), header=header % "b.usda")
    assert (len(scene), losses(scene)) == (1, [])


@pytest.mark.parametrize("name", ["clip.1.usda", "clip.#.usda"])
def test_value_clips_are_vetted_and_read_afresh(load, tmp_path, name):
    for size in (4, 6):
        (tmp_path / "clip.1.usda").write_text(CLIP.replace("SIZE", str(size)))
        scene = load(clipped(f"../{name}"), root=tmp_path)
        assert (box(*scene)[1, 0], losses(scene)) == (size / 2, [])
    scene = load(clipped(f"../{name}"))
    assert box(*scene)[1, 0] == 1 and "outside its own folder" in losses(scene)[0]


def test_only_the_selected_variant_counts(load, tmp_path):
    (tmp_path / "models/a.usda").write_text(asset())
    paths = {"a": "a.usda", "b": "missing.usda"}
    assert losses(load(variants("a", **paths))) == []
    assert "'missing.usda', but there is no such" in losses(load(cube(), variants("b", **paths)))[0]
    assert "'c' of 'v' does not exist" in losses(load(cube(), variants("c", **paths)))[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (asset()[:-40], "truncated"),
        ("version https://git-lfs", "Git LFS"),
        (layer(cube()), "Unresolved reference"),
        (layer(referrer("a.usda"), header='defaultPrim = "copy"'), "Cycle"),
    ],
)
def test_a_reference_that_gives_nothing_is_lost(load, tmp_path, content, cause):
    (tmp_path / "models/a.usda").write_text(content)
    (loss,) = losses(load(cube(), referrer("a.usda")))
    assert cause in loss and "anon:" not in loss


def test_a_missing_reference_inside_an_instance_is_lost(load):
    source = prim("Xform", "source", cube(), referrer("missing.usda"), specifier="class")
    scene = load(source, prim("Xform", "a", meta="instanceable = true\nreferences = </source>"))
    assert "missing.usda" in losses(scene)[0]


def test_another_unit_in_a_referenced_layer_is_noted(load, tmp_path):
    (tmp_path / "models/a.usda").write_text(asset().replace("Unit = 1", "Unit = 0.01"))
    (note,) = load(referrer("a.usda")).notes
    assert "another unit" in note.message and "a.usda" in note.message


def test_a_changed_layer_is_read_again_and_is_a_dependency(load, tmp_path):
    header = 'defaultPrim = "cube"'
    for x in (1, 2):
        (tmp_path / "models/a.usda").write_text(layer(cube("cube", moved(x)), header=header))
        assert box(*load(referrer("a.usda"), referrer("b.usda", name="b")))[0, 0] == x
    names = {path.name for path in read_model(tmp_path / "models/model.usda").dependencies}
    assert names >= {"a.usda", "b.usda"}


@pytest.mark.parametrize("name", ["clip.1.usda", "clip.#.usda"])
def test_check_notices_a_clip_that_appears(workspace, name):
    workspace.write("a.usda", layer(clipped(name)))
    assert workspace.check("a.usda").status == 1
    workspace.write("clip.1.usda", CLIP.replace("SIZE", "4"))
    assert workspace.check("a.usda").status == 0


@pytest.mark.parametrize("name", ["a.usd", "A.USDC", "модель [1] 100%.usdc"])
def test_binary_layers_are_read_under_any_name(tmp_path, name):
    (tmp_path / name).write_bytes(crate(tmp_path, layer(cube(), referrer("missing.usda"))))
    scene = mc.load(tmp_path / name)
    assert len(scene) == 1 and "no such file" in losses(scene)[0]


def test_text_with_a_byte_order_mark_and_windows_line_ends_is_read(read):
    assert len(read("a.usda", "\ufeff" + asset().replace("\n", "\r\n")).scene) == 1


@pytest.mark.parametrize("suffix", ["usda", "usdc", "usdz"])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.97])
def test_a_cut_file_is_refused_quietly(refusal, tmp_path, capfd, suffix, share):
    content = asset().encode() if suffix == "usda" else crate(tmp_path, asset())
    if suffix == "usdz":
        content = pack(tmp_path / "b.usdz", {"a.usdc": content, "a.png": bytes(9999)}).read_bytes()
    assert "truncated" in refusal(f"a.{suffix}", content[: int(len(content) * share)])
    assert capfd.readouterr() == ("", "")


def test_a_changed_byte_in_a_package_is_refused(refusal, tmp_path):
    content = pack(tmp_path / "b.usdz", {"a.usda": asset()}).read_bytes()
    assert "damaged" in refusal("a.usdz", content.replace(b"(1,1,1)", b"(1,1,2)"))


def test_a_package_that_lacks_a_stretch_is_refused(refusal, tmp_path):
    content = pack(tmp_path / "b.usdz", {"a.usda": asset(), "a.png": bytes(9999)}).read_bytes()
    assert "truncated or damaged" in refusal("a.usdz", content[:2000] + content[3000:])


def test_a_parse_error_has_no_names_from_the_library(refusal):
    message = refusal("a.usda", b'#usda 1.0\ndef Cube "a" {\n string b = "cut')
    assert "a.usda:3" in message and "pxr" not in message


def test_a_damaged_binary_layer_is_read_or_refused_quietly(read, tmp_path, capfd):
    content, choose, refused = crate(tmp_path, asset()), random.Random(0), 0
    for _ in range(20):
        damaged = bytearray(content)
        damaged[choose.randrange(len(content))] ^= 0xFF
        try:
            read("a.usdc", bytes(damaged))
        except mc.LoadError:
            refused += 1
    assert refused and capfd.readouterr() == ("", "")
