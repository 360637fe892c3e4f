"""The response that --response, or the frames' format, states."""

from hdrmerge.bracket import Frame
from hdrmerge.calibration.response import Response, gamma, srgb
from hdrmerge.errors import UsageError

_GAMMA_RANGE = (0.2, 5.0)  # wider than any encoding in use


def stated_response(name: str, frame: Frame) -> Response | None:
    """Return the response that `name` means for such a frame; None if it is to be fitted."""
    if name == "auto":
        return stated_response(frame.encoding, frame) if frame.encoding else None
    if name == "srgb":
        return Response.of(srgb)
    if name == "linear":
        return Response.of(gamma(1))
    return Response.of(gamma(_exponent(name)))


def _exponent(name: str) -> float:
    low, high = _GAMMA_RANGE
    try:
        exponent = float(name.removeprefix("gamma:"))
    except ValueError:
        exponent = 0
    if not low <= exponent <= high:
        raise UsageError(f"--response {name}: give a gamma from {low:g} to {high:g}, as gamma:2.2.")
    return exponent
