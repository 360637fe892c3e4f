"""A camera's inverse response: from codes to linear light."""

from dataclasses import dataclass

from hdrmerge.arrays import Floats
import numpy as np


@dataclass(frozen=True, eq=False)
class Response:
    samples: Floats  # n x RGB, evenly spaced over the codes; rises to 1 at the top code

    def table(self, top_code: int) -> Floats:
        """Return (top_code + 1) x RGB float32: the linear value of every code."""
        known, codes = np.linspace(0, 1, len(self.samples)), np.linspace(0, 1, top_code + 1)
        columns = [np.interp(codes, known, column) for column in self.samples.T]
        return np.stack(columns, axis=1).astype(np.float32)
