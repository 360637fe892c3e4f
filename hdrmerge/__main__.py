"""The `hdrmerge` program, which is also `python -m hdrmerge`."""

import sys


def run() -> None:
    """Load and run the command line. Ctrl-C gives no traceback even while it loads."""
    try:
        from hdrmerge.cli import main

        main()
    except KeyboardInterrupt:
        sys.exit(130)  # cli.exits.INTERRUPTED, which may not have been imported


if __name__ == "__main__":
    run()
