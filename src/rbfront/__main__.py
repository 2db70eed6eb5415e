"""`python -m rbfront` is the `rbfront` command."""

from rbfront.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
