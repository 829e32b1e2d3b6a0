"""The corpus of real models with its exact ground truth, and the faults that users reported."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]
CORPUS = ROOT.parent / "shared" / "corpus"
TRUTH = json.loads((CORPUS / "truth.json").read_text())["files"] if CORPUS.is_dir() else {}
MESHES = [path for path, entry in TRUTH.items() if entry["kind"] == "mesh"]
SCENES = [path for path, entry in TRUTH.items() if entry["kind"] == "scene"]

REPORTED = {
    case["id"]: case
    for case in json.loads((Path(__file__).parents[1] / "stored" / "reported.json").read_text())
}
