"""`python -m meshclash`."""

import sys

if __name__ == "__main__":
    # `-m` puts the working folder on the path, where a file named numpy.py would be imported.
    if not sys.flags.safe_path:
        del sys.path[0]
    from meshclash.cli import main

    main()
