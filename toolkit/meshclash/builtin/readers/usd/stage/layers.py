"""Opening a model's layers so that OpenUSD follows no path by itself.

Each layer is opened as an anonymous one, which OpenUSD never serves from its cache of layers. Each
asset path in it is then replaced in memory: by the identifier of the layer that was opened for it,
or else by a placeholder at which no file can exist. OpenUSD reports a placeholder only if it
composes it, so a missing file in a variant that is not selected costs nothing.
"""

import codecs
import posixpath
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from pxr import Ar, Sdf, Tf, UsdUtils

from meshclash.builtin.readers.usd.records import Opened
from meshclash.builtin.readers.usd.stage.assets import Assets, Location
from meshclash.plugins import ReadContext, decode_text

_PLACEHOLDER = re.compile(r"placeholder-\d+\.usda")
_ANONYMOUS_PREFIX = re.compile(r"anon:(0x)?[0-9A-Fa-f]+:")
_FRAME_NUMBER = re.compile(r"(?<![^.])#+(\.#+)?(?=\.)")  # as in the template clip.###.usd
_TEMPLATE_RANGE = ("StartTime", "EndTime", "Stride")
_MAX_MESSAGE = 200


class Asset(NamedTuple):
    """A file that was not opened as a layer, with the cause."""

    written: str
    candidates: tuple[Location, ...]
    cause: str


class Layers:
    """The layers that a model can reach. `open_all` must be exhausted before they are composed."""

    def __init__(self, context: ReadContext) -> None:
        self._context, self.assets = context, Assets(context)
        self._layers: dict[tuple[Location, str], Any] = {}
        self._pending: deque[tuple[Any, Location]] = deque()
        self._placeholders: dict[tuple[Location, ...], str] = {}
        self._identifiers: set[str] = set()
        self._unopened: dict[str, Asset] = {}  # by placeholder
        self.root = self._open(self.assets.root, {})

    def open_all(self) -> Iterator[Opened]:
        """Redirect each layer's paths, and yield the files that were looked for in doing so."""
        while self._pending:
            layer, location = self._pending.popleft()
            redirect = partial(self._redirect, location, dict(layer.expressionVariables))
            UsdUtils.ModifyAssetPaths(layer, redirect)
            for path in layer.GetCompositionAssetDependencies():
                if path and path not in self._identifiers and path not in self._unopened:
                    raise ValueError(f"it refers to {path!r}, which cannot be evaluated")
            yield self.looked_for()

    def looked_for(self) -> Opened:
        """Return the files that were looked for since the last call."""
        paths, self._context.dependencies = self._context.dependencies, []
        return Opened(list(dict.fromkeys(paths)))

    def named_in(self, text: str) -> list[Asset]:
        """Return the files for which `text` has placeholders."""
        found = map(self._placeholder, _PLACEHOLDER.findall(text))
        return [self._unopened[each] for each in found if each in self._unopened]

    def watch_template(self, clip_set: dict[str, Any]) -> None:
        """Depend on each file that a template of value clips names, since it may appear later."""
        template = clip_set.get("templateAssetPath", "")
        if template in self._unopened:
            template = self._unopened[template].candidates[0][0]
        start, end, stride = (clip_set.get(f"template{each}", 0) for each in _TEMPLATE_RANGE)
        folder, name = posixpath.split(template)
        if not (stride > 0 and end >= start and (marks := _FRAME_NUMBER.search(name))):
            return
        count = int((end - start) / stride) + 1
        self._context.limits.enforce("nodes", count)
        style = f"0{len(marks[0])}.{len(marks[0].partition('.')[2])}f"
        for time in (start + step * stride for step in range(count)):
            self.assets.exists((f"{folder}/{_FRAME_NUMBER.sub(format(time, style), name)}",))

    def _open(self, location: Location, variables: dict[str, Any]) -> Any:
        """Open a layer. The expression variables of the layers above it override its own."""
        key = location, repr(sorted(variables.items()))
        if key not in self._layers:
            self._context.limits.enforce("nodes", len(self._layers))
            location = self.assets.layer_in(location)
            layer = _parse(location, self.assets.read(location))
            if variables:
                layer.expressionVariables = dict(layer.expressionVariables) | variables
            self._layers[key] = layer
            self._identifiers.add(layer.identifier)
            self._pending.append((layer, location))
        return self._layers[key]

    def _redirect(self, anchor: Location, variables: dict[str, Any], written: str) -> str:
        if not written:
            return written
        path = Sdf.Layer.SplitIdentifier(written)[0]
        candidates = self.assets.candidates(path, anchor)
        if candidates not in self._placeholders:
            try:
                if not Sdf.FileFormat.FindByExtension(path):
                    raise ValueError("OpenUSD does not read that format")
                if _FRAME_NUMBER.search(PurePath(path).name):
                    return self._clip_template(candidates[0])
                return str(self._open(self.assets.find(candidates), variables).identifier)
            except ValueError as error:
                placeholder = self._placeholder(f"placeholder-{len(self._unopened)}.usda")
                self._placeholders[candidates] = placeholder
                self._unopened[placeholder] = Asset(written, candidates, str(error))
        return self._placeholders[candidates]

    def _placeholder(self, name: str) -> str:
        return f"{self.assets.root[0]}/{name}"  # the model is a file, so nothing can lie below it

    def _clip_template(self, location: Location) -> str:
        """Check the value clips that a template stands for, which OpenUSD opens by their paths.

        It takes only attribute values from a clip, and follows none of the clip's references.
        """
        if len(location) > 1:
            raise ValueError("a template of value clips cannot be read from a package")
        template = self._context.locate(location[0])
        clips = sorted(template.parent.glob(_FRAME_NUMBER.sub("*", template.name)))
        if not clips:
            raise ValueError("there is no such file")
        for clip in clips:
            self._open((str(clip),), {})
        return template.as_posix()


def _parse(location: Location, content: bytes) -> Any:
    path, tag = Ar.JoinPackageRelativePath(list(location)), _tag(location)
    try:
        if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            layer = Sdf.Layer.CreateAnonymous(tag)  # OpenUSD refuses a byte order mark
            layer.ImportFromString(decode_text(content))
        else:
            layer = Sdf.Layer.OpenAsAnonymous(path, tag=tag)
    except Tf.ErrorException as error:
        raise ValueError(describe(error, path)) from None
    if not layer:
        raise ValueError("it is not a USD file")
    return layer


def describe(error: Exception, path: str = "") -> str:
    """Return the cause of a `Tf.ErrorException`, without the places in OpenUSD's own source."""
    causes = [each.commentary for each in error.args if hasattr(each, "commentary")]
    cause = (causes[0] if causes else str(error)).replace(path, Path(path).name)
    cause = re.sub(r"(?<=parse error) matching pxr.*", "", cause, flags=re.DOTALL)  # C++ names
    return f"it is truncated, damaged or not USD: {tidy(cause)}"


def tidy(message: str) -> str:
    """Make one short line of a message from OpenUSD, which may quote a whole array."""
    line = " ".join(_ANONYMOUS_PREFIX.sub("", message).split())
    return line if len(line) <= _MAX_MESSAGE else f"{line[:_MAX_MESSAGE]}..."


def _tag(location: Location) -> str:
    """Return a file's name, without the characters that have a meaning in an identifier."""
    return re.sub(r"[%\[\]:@`]", "_", Path(location[-1]).name)
