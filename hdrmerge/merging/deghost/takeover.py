"""Moving things of which the reference holds nothing usable. Each comes whole from another frame.

Matching a frame to a guide that is clipped, or mere noise, would tear the thing into pieces.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Indices, Mask
from hdrmerge.merging.areas import connected, grow, shave
from hdrmerge.merging.cells import cells_with, to_cells
from hdrmerge.merging.deghost.compare import Guide
from hdrmerge.merging.deghost.signs import OTHER_THING, Changes
from hdrmerge.merging.fields import Fields
from hdrmerge.merging.tables import FrameTables

# Lengths and areas are in cells.
JOIN = 3  # Changes within twice this of each other belong to one thing.
SMALLEST = 12
GAPS, MARGIN = 6, 3  # Gaps of twice the first, and a margin of the second, are taken with it.
BLOOM = 5  # A highlight's edge draws back by this much in a darker frame, and its glow changes.

SHOULDER = 0.5  # of the reference's ceiling: from here on it says little of a thing's shape
HIDDEN = 1 / 3  # likewise: a frame this dark shows something in front of the highlight
NEARLY_CLIPPED = 0.95  # of the guide's ceiling

LOST = 0.15  # A cell with less trust was not followed.
# This share of a thing must be lost. No match is believed of a camera that twists its colours.
UNFOLLOWED = 0.3, 0

NEARLY_ALL, MOST, PART, LITTLE, TRACE = 0.85, 0.7, 0.25, 0.1, 0.03  # shares of a thing


@dataclass(frozen=True, eq=False)
class _Things:
    """Connected areas of change."""

    count: int
    labels: Indices  # for each cell; 0 far from any change
    changed: Mask

    @classmethod
    def of(cls, changed: Mask, bodies: Mask) -> Self:
        """A plain thing changes only at its two ends, which one of `bodies` joins."""
        return cls(*connected(grow(changed | bodies, JOIN)), changed)

    def size(self, cells: Mask) -> Floats:
        return np.bincount(self.labels[cells], minlength=self.count)

    def share(self, cells: Mask) -> Floats:
        """Return, for each thing, the share of its changed cells that are among `cells`."""
        return self.size(cells & self.changed) / self.size(self.changed).clip(1)

    def share_of_rim(self, cells: Mask) -> Floats:
        area = shave(grow(self.labels > 0, GAPS), GAPS)
        rim = area & ~shave(area, 1)
        return self.size(cells & rim) / self.size(rim).clip(1)


def taken_over(
    changes: Changes,
    fields: Fields,
    guide: Guide,
    codes: Codes,
    tables: FrameTables,
    reference: FrameTables,
) -> Mask:
    """Return the cells in which the frame with the aligned proxy `codes` replaces all before it.

    `fields` is what the MRF made of the frame: a thing that it could follow stays where it is.
    """
    if not changes.changed.any():
        return changes.changed
    things = _Things.of(changes.changed, fields.silhouettes)
    seen = tables.radiance[:, 1].take(to_cells(tables.highest_code(codes)))
    if darker := tables.ceiling > guide.tables.ceiling:
        chosen = _too_bright(things, changes, guide, seen, reference.ceiling)
    else:
        known = to_cells(guide.level)
        floor = guide.tables.noise_floor
        chosen = things.share(known < floor) > PART
        chosen &= things.share(np.minimum(known, seen) < floor) > MOST
        chosen &= things.share(seen >= tables.ceiling) < LITTLE
    least_lost = np.interp(tables.twist, (0, 1), UNFOLLOWED)
    chosen &= things.share(to_cells(fields.trust) < LOST) >= least_lost
    chosen &= things.size(changes.changed) >= SMALLEST
    taken = chosen[things.labels] & (changes.changed | fields.silhouettes)
    if not taken.any():
        return taken
    taken = shave(grow(taken, GAPS + MARGIN), GAPS)
    return taken if darker else taken & ~grow(seen > NEARLY_CLIPPED * tables.ceiling, 2 * MARGIN)


def _too_bright(
    things: _Things, changes: Changes, guide: Guide, seen: Floats, reference_ceiling: float
) -> Mask:
    """Tell which things glare in the guide. `seen` is the darker frame's light in each cell."""
    level, ceiling = guide.level, to_cells(guide.ceiling)
    known, bright = to_cells(level), ~cells_with(grow(level < SHOULDER * reference_ceiling, 1))
    # A curtain or a cloud: the guide is bright all over it, and nothing dark came in front.
    edge = grow(shave(~bright & ~changes.changed, 1), BLOOM)
    sheer = things.share(bright) > MOST
    sheer &= things.share(bright & (seen < HIDDEN * reference_ceiling) & ~edge) < PART
    sheer &= things.share(known > NEARLY_CLIPPED * ceiling) > 2 * LITTLE
    # A lamp or a flame that is elsewhere now. A figure before a window differs only in its rim.
    before, now = known >= ceiling, seen >= ceiling
    lamp = things.share(grow(before | now, BLOOM + JOIN)) > NEARLY_ALL
    lamp &= np.minimum(things.share(before & ~now), things.share(now & ~before)) > TRACE
    other = np.maximum(known, seen) > OTHER_THING * np.minimum(known, seen)
    lamp &= things.share(other & ~grow(before | now, 2)) < LITTLE
    lamp &= things.share_of_rim(bright) < LITTLE
    # Twigs are dark, however pale a proxy makes them.
    return (sheer | lamp) & (things.share(changes.solid) > PART)
