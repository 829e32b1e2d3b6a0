"""Composing a stage with OpenUSD, and evaluating it at a time code. This loads no Numba."""
