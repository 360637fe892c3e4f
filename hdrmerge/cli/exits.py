"""The one handler that turns every failure into a short message and an exit code."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from hdrmerge.errors import HdrMergeError, ResourceError

log = logging.getLogger("hdrmerge")

# As shells report them: 128 plus the number of SIGINT or SIGPIPE.
INTERRUPTED = 130
CLOSED_PIPE = 141


def interrupt_on_termination() -> None:
    """Make a plain `kill` act as Ctrl-C does, so that unfinished files are removed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextmanager
def handled() -> Iterator[None]:
    """Exit with the code of whatever goes wrong inside. Only --verbose shows a traceback."""
    try:
        yield
    except (click.ClickException, click.Abort, click.exceptions.Exit):
        raise
    except KeyboardInterrupt:
        log.error("Interrupted. No file was left half written.")
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # Python flushes stdout as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(CLOSED_PIPE)
    except Exception as cause:
        log.debug("Traceback:", exc_info=True)
        error = explain(cause)
        log.error("%s", error)
        sys.exit(error.exit_code)


def explain(cause: Exception) -> HdrMergeError:
    """Return `cause` as an error with a message for the user and an exit code."""
    if isinstance(cause, HdrMergeError):
        return cause
    if isinstance(cause, MemoryError):
        return ResourceError("Out of memory. Close other programs, or merge fewer frames.")
    if isinstance(cause, OSError):
        return HdrMergeError(str(cause))
    return HdrMergeError(
        f"Unexpected {type(cause).__name__}: {cause}. This is a fault in hdrmerge; "
        "please report it with the output of --verbose."
    )
