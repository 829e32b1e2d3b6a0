"""`python -m meshclash`."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:  # `-m` put the working folder first: a numpy.py there would run
        del sys.path[0]
    from meshclash.cli import main

    main()
