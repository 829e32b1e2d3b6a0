"""The protocol of readers and their helpers, which `files` defines because it calls them."""

from meshclash.files.context import ReadContext, Reader

__all__ = ["ReadContext", "Reader"]
