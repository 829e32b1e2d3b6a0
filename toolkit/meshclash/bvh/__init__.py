"""The static triangle hierarchy and its traversals."""
