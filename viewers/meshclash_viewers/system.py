"""Checks that Open3D can run here. Without a display or a driver, it would abort the process."""

import contextlib
import ctypes
import functools
import gc
import importlib
import os
import sys
import threading
from collections.abc import Iterator

from meshclash.errors import MeshclashError
from meshclash.files.extras import install_command

_INSTANCE_CREATE_INFO = 1  # VkStructureType
_CPU_DEVICE = 4  # VkPhysicalDeviceType
_DEVICE_TYPE_WORD = 4  # in VkPhysicalDeviceProperties, after the versions and the ids
_ENGINE = threading.Lock()
# A busy background thread keeps Python's global lock for this many seconds each time that the
# window's thread lets go of it. The default of 5 ms adds up over the many calls of one frame.
_SWITCH_INTERVAL = 0.0002
# A full garbage collection stops every thread for a fifth of a second. These make it rare.
_COLLECTION_THRESHOLDS = 10_000, 5, 1000


class ViewerError(MeshclashError):
    """Something that drawing needs is missing. The message says how to fix it."""


def require_graphics(*, window: bool) -> None:
    """Raise `ViewerError` unless Open3D can draw a picture and, if asked, open a window."""
    linux = sys.platform == "linux"
    if linux and window:
        _require_display()
    _require_open3d()
    if linux and not _vulkan_devices():
        raise ViewerError(
            "there is no Vulkan driver to draw with. Install your graphics card's, or a software "
            "one (Debian, Ubuntu: apt install libvulkan1 mesa-vulkan-drivers)"
        )


@contextlib.contextmanager
def exclusive_renderer() -> Iterator[None]:
    """Allow only one window or screenshot at a time.

    They share Open3D's one rendering engine, and the first to finish would abort the others.
    """
    if not _ENGINE.acquire(blocking=False):
        raise ViewerError(
            "a window is open or a picture is being drawn; there can be one at a time"
        )
    try:
        yield
    finally:
        _ENGINE.release()


@contextlib.contextmanager
def short_pauses() -> Iterator[None]:
    """Tune the interpreter for a window: to pause often and briefly, not seldom and long."""
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)


def draws_in_software() -> bool:
    return sys.platform == "linux" and set(_vulkan_devices()) == {_CPU_DEVICE}


def _require_open3d() -> None:
    try:
        open3d = importlib.import_module("open3d")
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "open3d":
            raise ViewerError(
                f"the viewers need Open3D, which is not installed; run {install_command('viewers')}"
            ) from error
        raise ViewerError(
            f"Open3D does not load: {error}. It needs some system libraries "
            "(Debian, Ubuntu: apt install libgl1 libegl1 libusb-1.0-0)"
        ) from error
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)


def _require_display() -> None:
    remedy = "Run on a desktop, under ssh -X or xvfb-run, or use --screenshot OUT.png"
    if not (name := os.environ.get("DISPLAY")):
        raise ViewerError(f"there is no display for a window: DISPLAY is not set. {remedy}")
    try:
        x11 = ctypes.CDLL("libX11.so.6")
    except OSError as error:
        raise ViewerError(f"{error} (Debian, Ubuntu: apt install libx11-6)") from error
    x11.XOpenDisplay.restype = ctypes.c_void_p
    if not (display := x11.XOpenDisplay(None)):
        raise ViewerError(f"the display {name!r} cannot be opened. {remedy}")
    x11.XCloseDisplay(ctypes.c_void_p(display))


@functools.cache
def _vulkan_devices() -> list[int]:
    """Return the VkPhysicalDeviceType of each Vulkan device."""
    try:
        vulkan = ctypes.CDLL("libvulkan.so.1")
    except OSError:
        return []
    info, instance = (ctypes.c_uint32 * 16)(_INSTANCE_CREATE_INFO), ctypes.c_void_p()
    if vulkan.vkCreateInstance(info, None, ctypes.byref(instance)) != 0:
        return []
    devices, count = (ctypes.c_void_p * 16)(), ctypes.c_uint32(16)
    found = vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices) >= 0
    types = []
    for device in devices[: count.value * found]:
        properties = (ctypes.c_uint32 * 1024)()  # several times what the structure takes
        vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
        types.append(properties[_DEVICE_TYPE_WORD])
    vulkan.vkDestroyInstance(instance, None)
    return types
