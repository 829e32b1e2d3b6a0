"""`python -m meshclash`."""

from meshclash.cli import main

if __name__ == "__main__":
    main()
