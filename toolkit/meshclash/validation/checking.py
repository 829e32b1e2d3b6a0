"""`meshclash.check`: validation from Python."""

import contextlib
import logging
import os
import pickle
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from meshclash.errors import ArgumentError, LoadError
from meshclash.files.combining import combine
from meshclash.files.options import LoadOptions
from meshclash.files.paths import PathName, as_paths
from meshclash.mesh.mesh import Mesh
from meshclash.plugins import discovery
from meshclash.plugins.contracts import find_violation
from meshclash.plugins.results import CheckResult
from meshclash.plugins.rule import Rule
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
    rules: Rule | Iterable[Rule] = (),
) -> CheckResult:
    """Validate a scene, a part, a mesh, a file, a folder, or several files and folders.

    `config` is a profile's name, a config file, or such a file's content as a dict. By default the
    config is found in the same way as on the command line. A single file that cannot be read raises
    `LoadError`; among several files it gets a result with the status "unreadable". A failed check
    logs its report to the logger `meshclash.check`, which pytest shows. Models may refer to files
    under their own folder, the folder being checked, or `root`.

    `rules` are the caller's own. They run beside the installed ones, and the config can name them.
    """
    if root is not None and not (isinstance(root, str | os.PathLike) and os.path.isdir(root)):
        raise ArgumentError(f"root must be a folder, and {root!r} is not")
    own_rules = _valid_rules(rules)
    flags = Config(layers=(Layer(own_rules=own_rules),))
    configs = Configs(_explicit_config(config, own_rules), flags)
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
    policies = [target.config.policy(target.path) for target in found.targets]
    if not any(policy.limits.seconds or policy.limits.memory for policy in policies):
        return run(found, run_here)
    for rule in (rule for layer in policies[0].layers for rule in layer.own_rules):
        _require_importable(rule)
    return run(found, run_in_processes)


def _valid_rules(rules: Rule | Iterable[Rule]) -> tuple[Rule, ...]:
    listed = tuple(rules) if isinstance(rules, Iterable) else (rules,)
    taken = set(discovery.rules())
    for rule in listed:
        if isinstance(rule, str):
            raise ArgumentError('rules takes rule objects; give names as config={"select": [...]}')
        if reason := find_violation("rules", rule):
            raise ArgumentError(reason)
        if rule.name in taken:
            raise ArgumentError(f"rule {rule.name!r}: the name is taken")
        taken.add(rule.name)
    return listed


def _require_importable(rule: Rule) -> None:
    """Raise an `ArgumentError` unless a worker process can unpickle the rule."""
    # A script, a notebook and some of pytest's modules are loaded, but no import would find them.
    package = type(rule).__module__.partition(".")[0]
    specs = (finder.find_spec(package, None) for finder in sys.meta_path)
    with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):
        if package != "__main__" and any(specs) and pickle.dumps(rule):
            return
    raise ArgumentError(
        f"limits on seconds or memory need worker processes, and rule {rule.name!r} cannot be sent "
        "to one; define its class at the top of a module that you import, or drop those limits"
    )


def _explicit_config(config: object, own_rules: tuple[Rule, ...]) -> Config | None:
    if config is None:
        return None
    if isinstance(config, Mapping):
        return config_from(config, own_rules=own_rules)
    if not isinstance(config, str | os.PathLike):
        raise ArgumentError(
            f"config must be a profile's name, a path or a dict, not {type(config).__name__}"
        )
    if isinstance(config, str) and config in PROFILES:
        return Config(layers=(Layer(profile=config),))
    if isinstance(config, str) and config.isalpha() and not Path(config).exists():
        raise unknown("profile", config, PROFILES)
    return read_config(Path(config), own_rules)


def _as_scene(subject: Scene | Part | Mesh) -> Scene:
    if isinstance(subject, Mesh):
        subject = Part("mesh", subject)
    return Scene([subject]) if isinstance(subject, Part) else subject
