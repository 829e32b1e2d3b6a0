"""`meshclash.check`: validation from Python."""

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from meshclash.errors import ArgumentError, LoadError
from meshclash.files.combining import combine
from meshclash.files.options import LoadOptions
from meshclash.files.paths import PathName, as_paths
from meshclash.mesh.mesh import Mesh
from meshclash.plugins.results import CheckResult
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene
from meshclash.validation.bodies import split_into_bodies
from meshclash.validation.config.files import Configs, config_from, read_config
from meshclash.validation.config.policy import Config, Layer, Policy
from meshclash.validation.config.profiles import PROFILES
from meshclash.validation.run.job import check_scene, needs_bodies
from meshclash.validation.run.pool import run_in_processes
from meshclash.validation.run.runner import plugin_errors, run, run_here
from meshclash.validation.run.targets import find_targets
from meshclash.validation.spelling import unknown

log = logging.getLogger("meshclash.check")
log.addHandler(logging.NullHandler())


def check(
    scene_or_path: Scene | Part | Mesh | PathName | Iterable[PathName],
    config: PathName | Mapping[str, Any] | None = None,
    *,
    root: PathName | None = None,
) -> CheckResult:
    """Validate a scene, a part, a mesh, a file, a folder, or several files and folders.

    `config` is a profile's name, a config file, or such a file's content as a dict. By default the
    config is found in the same way as on the command line. A single file that cannot be read raises
    `LoadError`; among several files it gets a result with the status "unreadable". A failed check
    logs its report to the logger `meshclash.check`, which pytest shows. Models may refer to files
    under their own folder, the folder being checked, or `root`.
    """
    if root is not None and not (isinstance(root, str | os.PathLike) and os.path.isdir(root)):
        raise ArgumentError(f"root must be a folder, and {root!r} is not")
    configs = Configs(_explicit_config(config))
    if isinstance(scene_or_path, str | os.PathLike):
        path = os.fspath(scene_or_path)
        result = _check_paths([path], configs, root)
        for file in result.files:
            if file.path == path and file.status == "unreadable":
                raise LoadError(path, str(file.error))
    elif isinstance(scene_or_path, Scene | Part | Mesh):
        result = _check_loaded(scene_or_path, configs.of(".").policy(None), root)
    else:
        if not (paths := as_paths(scene_or_path, "a Scene, a Part, a Mesh or paths")):
            raise ArgumentError("there is nothing to check: the list of paths is empty")
        result = _check_paths([os.fspath(each) for each in paths], configs, root)
    if not result.passed:
        log.warning("\n%s", result)
    return result


def _check_loaded(
    subject: Scene | Part | Mesh, policy: Policy, root: PathName | None
) -> CheckResult:
    options, folder = LoadOptions(**policy.loading), None if root is None else Path(root)
    scene = combine([_as_scene(subject)], options)
    limits = policy.limits.reading
    if options.split:
        scene = split_into_bodies(scene, limits, folder)
    bodies = split_into_bodies(scene, limits, folder) if needs_bodies(policy) else None
    result = check_scene(scene, type(subject).__name__.lower(), policy, bodies)
    return CheckResult((result,), plugin_errors())


def _check_paths(paths: list[str], configs: Configs, root: PathName | None) -> CheckResult:
    found = find_targets(paths, configs, root=None if root is None else os.fspath(root))
    limits = [target.config.policy(target.path).limits for target in found.targets]
    limited = any(each.seconds or each.memory for each in limits)
    return run(found, run_in_processes if limited else run_here)


def _explicit_config(config: object) -> Config | None:
    if config is None:
        return None
    if isinstance(config, Mapping):
        return config_from(config)
    if not isinstance(config, str | os.PathLike):
        raise ArgumentError(
            f"config must be a profile's name, a path or a dict, not {type(config).__name__}"
        )
    if isinstance(config, str) and config in PROFILES:
        return Config(layers=(Layer(profile=config),))
    if isinstance(config, str) and config.isalpha() and not Path(config).exists():
        raise unknown("profile", config, PROFILES)
    return read_config(Path(config))


def _as_scene(subject: Scene | Part | Mesh) -> Scene:
    if isinstance(subject, Mesh):
        subject = Part("mesh", subject)
    return Scene([subject]) if isinstance(subject, Part) else subject
