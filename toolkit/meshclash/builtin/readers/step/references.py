"""External references: the files that hold the shapes of a STEP assembly's products.

The forms are those of the CAx-IF's recommended practices for external references.
"""

import posixpath
from pathlib import PureWindowsPath

from meshclash.builtin.readers.step.entities import StepFile
from meshclash.plugins import ReadContext

STEP_SUFFIXES = (".stp", ".step", ".p21")
# A product that is only described by such a file has no shape to lose.
_PAPER_SUFFIXES = (
    ".pdf",
    ".txt",
    ".doc",
    ".docx",
    ".xls",
    ".xlsx",
    ".htm",
    ".html",
    ".png",
    ".jpg",
)


class Documents:
    """The documents of one file, and the products that they belong to."""

    def __init__(self, file: StepFile) -> None:
        self._file = file
        self._documents = set(file.numbers("DOCUMENT_FILE", "DOCUMENT"))
        self._assignments = file.users("APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT")
        for each in file.numbers("APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT"):
            self._documents.update(file.references(each)[2:])  # after its role and its source
        self._references = file.users(
            "APPLIED_DOCUMENT_REFERENCE", "CC_DESIGN_SPECIFICATION_REFERENCE"
        )
        self._equivalences = file.users("DOCUMENT_PRODUCT_EQUIVALENCE", position=0)
        self._definitions = file.users("PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS", position=0)
        self._properties = file.users("PROPERTY_DEFINITION_REPRESENTATION", position=1)

    def files_of(self, definition: int, shapes: list[int]) -> list[list[str]]:
        """Return the files that define a product, each as the names that it may go by.

        `shapes` are the product's shape representations.
        """
        references = self._file.references
        # A document is attached to the product's definition, to its version, or to its shape.
        linked = references(definition)
        for owner in (definition, *linked[:1]):
            linked += [references(each)[0] for each in self._references.get(owner, ())]
        for shape in shapes:
            for each in self._properties.get(shape, ()):
                linked += references(references(each)[0])
        # A managed document is a product in its own right, whose definitions list the files.
        for equivalence in [e for each in linked for e in self._equivalences.get(each, ())]:
            target = references(equivalence)[-1]
            for each in (target, *self._definitions.get(target, ())):
                linked += references(each)
        files = [self._names(each) for each in dict.fromkeys(linked) if each in self._documents]
        return list({names[0]: names for names in files if names}.values())

    def all_files(self) -> list[list[str]]:
        return [names for each in sorted(self._documents) if (names := self._names(each))]

    def _names(self, number: int) -> list[str]:
        names = []
        for each in self._assignments.get(number, ()):
            assignment = self._file[each]
            name, source = assignment.text(0), assignment.follow(2).text(0)
            # The source is the file's folder, or else its name once more.
            is_folder = source and name and not is_step(source)
            names += [posixpath.join(source, name)] if is_folder else []
            names += [name, source]
        document = self._file[number].part("DOCUMENT")
        names += [document.text(0), document.text(1)]
        names = [name.strip() for name in dict.fromkeys(names)]
        return [name for name in names if is_step(name)] or [n for n in names if _is_model(n)]


def is_step(name: str) -> bool:
    return name.lower().endswith(STEP_SUFFIXES)


def find(context: ReadContext, folder: str, names: list[str]) -> str:
    """Return the name by which the context reads a file that another in `folder` refers to.

    Exporters write the paths of the machine that they ran on, so the file is also looked for beside
    the one that refers to it. If it is nowhere, the first name is returned.
    """
    written = [name.replace("\\", "/") for name in names]
    beside = [PureWindowsPath(name).name for name in names]
    candidates = [posixpath.join(folder, name) for name in dict.fromkeys(written + beside)]
    for candidate in candidates:
        try:
            if context.locate(name := _in_stored_case(context, candidate)).is_file():
                return name
        except (ValueError, OSError):
            continue
    return candidates[0]


def _in_stored_case(context: ReadContext, name: str) -> str:
    """Spell a name as its file and folders are spelt, since Windows ignores the case of letters."""
    path = context.locate(name)
    if path.exists():
        return name
    folder, leaf = posixpath.split(name)
    folder = _in_stored_case(context, folder) if folder else ""
    entries = (path.name for path in context.locate(folder).iterdir())
    matches = [each for each in entries if each.casefold() == leaf.casefold()]
    return posixpath.join(folder, matches[0] if len(matches) == 1 else leaf)


def _is_model(name: str) -> bool:
    suffix = PureWindowsPath(name).suffix.lower()
    return suffix[1:2].isalpha() and suffix not in _PAPER_SUFFIXES
