"""Names for the kinds of array in use. Pictures are height x width x RGB."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Codes: TypeAlias = NDArray[Any]  # uint8 or uint16, as a camera encoded them
Floats: TypeAlias = NDArray[Any]  # float32 for pictures
Mask: TypeAlias = NDArray[Any]  # bool
Indices: TypeAlias = NDArray[Any]  # places in a table or a flattened picture
Matrix: TypeAlias = NDArray[Any]  # 3 x 3, float64, applied to column vectors
Planes: TypeAlias = NDArray[Any]  # RGB x height x width codes, which loops take fastest
