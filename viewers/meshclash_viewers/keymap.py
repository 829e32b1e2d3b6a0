"""Every key and gesture of a window, as F1 lists them. The manual is tested against this."""

from collections.abc import Iterable

from meshclash.editor import Button, Editor, Viewport

WINDOW_KEYS = {
    "Open": "ctrl+o",
    "Add": "ctrl+shift+o",
    "Reload": "f5",
    "Baseline": "ctrl+b",
    "Save": "ctrl+s",
    "Save as": "ctrl+shift+s",
    "Export": "ctrl+e",
    "Screenshot": "f12",
    "Keys": "f1",
    "Quit": "ctrl+q",
}
GESTURES = (
    ("Left or middle drag", "Orbit"),
    ("Right or Shift drag", "Pan"),
    ("Wheel", "Zoom to the pointer"),
)


def key_groups(
    viewport: Viewport, window_actions: Iterable[str] = WINDOW_KEYS
) -> dict[str, list[tuple[str, str]]]:
    """Return the keys by topic, each as its title and what it does."""
    groups = {"View": [(key, text) for key, (text, _) in viewport.view_keys().items()]}
    if isinstance(viewport, Editor):
        groups["Editing"] = [(key, text) for key, (text, _) in viewport.shortcuts.items()]
        groups["Review"] = [(key, text) for key, (text, _) in viewport.review_shortcuts.items()]
        tools = viewport.tools.values()
        groups["Tools"] = [(tool.key, title_of(tool.name)) for tool in tools if tool.key]
        for tool in tools:
            if keys := [(c.key, c.help or c.name) for c in tool.controls if isinstance(c, Button)]:
                groups[f"{title_of(tool.name)} tool"] = keys
    groups["Window"] = [(WINDOW_KEYS[name], name) for name in window_actions if name in WINDOW_KEYS]
    titled = {name: [(key_title(key), text) for key, text in groups[name]] for name in groups}
    titled["View"][:0] = GESTURES
    return titled


def title_of(name: str) -> str:
    return name.replace("-", " ").capitalize()


def key_title(key: str) -> str:
    return "+".join(word.capitalize() for word in key.split("+"))
