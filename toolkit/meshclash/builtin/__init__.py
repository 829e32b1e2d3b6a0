"""The rules, overlays, tools and reports that ship with meshclash, as an ordinary plugin."""
