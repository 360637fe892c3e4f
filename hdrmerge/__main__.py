"""`python -m hdrmerge`."""

from hdrmerge.cli import main

if __name__ == "__main__":
    main()
