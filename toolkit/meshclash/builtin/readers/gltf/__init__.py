"""glTF 2 and GLB."""
