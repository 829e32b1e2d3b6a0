"""Runs the warm-ups that the arguments name, and prints each name when it is done."""

import sys

from meshclash.warmup.queries import WARM_UPS

for name in sys.argv[1:]:
    WARM_UPS[name]()
    print(name, flush=True)
