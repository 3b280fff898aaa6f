"""The geometry of moving circles and obstacles: where a step hits a wall, and how it slides along the wall or the
arena's edge.

A row of `shapes` is x1, y1, x2, y2, radius, box. If box is 1, the shape is the rectangle with those corners, the
smaller first. Otherwise it is everything within the radius of that line, which makes a circle or a thick segment.
"""

import math

import numpy as np

from ecosim.compiler.kernel import Array, kernel, not_inlined, subroutine

# The shapes; where each cell's list begins; the lists of shapes; cells per unit of length; columns; rows.
WallGrid = tuple[Array, Array, Array, float, int, int]
Walls = WallGrid | None
"""The obstacles as kernels take them. It is None in a world with none, for which numba leaves the tests out."""
# The ends of a segment, or of one side of a rectangle.
Edge = tuple[float, float, float, float]

# Even a point keeps this far from a line, so that rounding can never leave it on the other side.
SKIN = 1e-9
# The fraction of a step that stands for no hit.
MISS = 2.0
# Many large shapes get a coarser grid, in which their bounding boxes cover about this many cells in all.
MAX_COVERED_CELLS = 2**25


@subroutine
def cell_of(coordinate: float, per_unit: float, cells: int) -> int:
    """The cell of a coordinate, along one axis. Anything outside, NaN included, counts as in an outermost cell."""
    scaled = coordinate * per_unit
    scaled = scaled if scaled > 0.0 else 0.0
    return int(scaled if scaled < cells - 1.0 else cells - 1.0)


@subroutine
def _offset_from_line(x: float, y: float, x1: float, y1: float, x2: float, y2: float) -> tuple[float, float]:
    """The offset of (x, y) from the nearest point of a line."""
    along_x, along_y = x2 - x1, y2 - y1
    squared = along_x * along_x + along_y * along_y
    fraction = ((x - x1) * along_x + (y - y1) * along_y) / squared if squared > 0.0 else 0.0
    if fraction <= 0.0:
        return x - x1, y - y1
    if fraction >= 1.0:
        return x - x2, y - y2
    # Subtracting the nearest point would tilt an offset as short as SKIN, and a slide would drift through the line.
    beside = ((y - y1) * along_x - (x - x1) * along_y) / squared
    return -beside * along_y, beside * along_x


@subroutine
def _is_within(shapes: Array, shape: int, x: float, y: float, distance: float) -> bool:
    x1, y1, x2, y2 = shapes[shape, 0], shapes[shape, 1], shapes[shape, 2], shapes[shape, 3]
    if shapes[shape, 5]:
        off_x, off_y = max(x1 - x, x - x2, 0.0), max(y1 - y, y - y2, 0.0)
    else:
        off_x, off_y = _offset_from_line(x, y, x1, y1, x2, y2)
    reach = distance + shapes[shape, 4] + SKIN
    return bool(off_x * off_x + off_y * off_y < reach * reach)


@kernel
def index_walls(shapes: Array, width: float, height: float) -> WallGrid:
    """Build the `Walls` that other kernels take, by listing the shapes near each cell of a grid over the arena."""
    side = max(math.sqrt(width * height / (4 * len(shapes) + 1)), max(width, height) / 512)
    covered = 0.0
    for shape in range(len(shapes)):
        across = min(abs(shapes[shape, 2] - shapes[shape, 0]) + 2 * shapes[shape, 4], width)
        down = min(abs(shapes[shape, 3] - shapes[shape, 1]) + 2 * shapes[shape, 4], height)
        covered += across * down
    side = max(side, math.sqrt(covered / MAX_COVERED_CELLS)) if covered > 0.0 else side
    per_unit, columns, rows = 1 / side, int(width / side) + 1, int(height / side) + 1
    starts = np.zeros(columns * rows + 2, np.int64)
    listed = np.empty(0, np.int32)
    for filling in range(2):
        for shape in range(len(shapes)):
            x1, y1, x2, y2 = shapes[shape, 0], shapes[shape, 1], shapes[shape, 2], shapes[shape, 3]
            reach = shapes[shape, 4] + SKIN
            left = cell_of(min(x1, x2) - reach, per_unit, columns)
            right = cell_of(max(x1, x2) + reach, per_unit, columns)
            top = cell_of(min(y1, y2) - reach, per_unit, rows)
            for row in range(top, cell_of(max(y1, y2) + reach, per_unit, rows) + 1):
                for column in range(left, right + 1):
                    outermost = row == 0 or column == 0 or row == rows - 1 or column == columns - 1
                    if outermost or _is_within(shapes, shape, (column + 0.5) * side, (row + 0.5) * side, 0.71 * side):
                        cell = row * columns + column
                        if filling:
                            listed[starts[cell + 1]] = shape
                        starts[cell + 2 - filling] += 1
        if not filling:
            for cell in range(1, len(starts)):
                starts[cell] += starts[cell - 1]
            listed = np.empty(starts[-1], np.int32)
    return shapes, starts, listed, per_unit, columns, rows


@subroutine
def _hit_circle(x: float, y: float, dx: float, dy: float, reach: float) -> float:
    """The fraction of a step at which a point, at (x, y) from a centre, comes within `reach` of it."""
    squared = dx * dx + dy * dy
    closest = -(x * dx + y * dy) / squared
    off_x, off_y = x + closest * dx, y + closest * dy
    spare = reach * reach - off_x * off_x - off_y * off_y
    return max(closest - math.sqrt(spare / squared), 0.0) if closest > 0.0 and spare > 0.0 else MISS


@not_inlined
def hit_line(
    x: float, y: float, dx: float, dy: float, reach: float, x1: float, y1: float, x2: float, y2: float
) -> float:
    """The fraction of a step at which a point comes within `reach` of a line. One that is already there may leave."""
    off_x, off_y = _offset_from_line(x, y, x1, y1, x2, y2)
    if off_x * dx + off_y * dy >= 0.0:
        return MISS
    if off_x * off_x + off_y * off_y <= reach * reach:
        return 0.0
    fraction = min(_hit_circle(x - x1, y - y1, dx, dy, reach), _hit_circle(x - x2, y - y2, dx, dy, reach))
    length = math.sqrt((x2 - x1) * (x2 - x1) + (y2 - y1) * (y2 - y1))
    if length > 0.0:
        along_x, along_y = (x2 - x1) / length, (y2 - y1) / length
        beside, closing = (y - y1) * along_x - (x - x1) * along_y, dy * along_x - dx * along_y
        if beside * closing < 0.0:
            on_side = max((abs(beside) - reach) / abs(closing), 0.0)
            if 0.0 <= (x + on_side * dx - x1) * along_x + (y + on_side * dy - y1) * along_y <= length:
                fraction = min(fraction, on_side)
    return fraction


@not_inlined
def first_edge(walls: WallGrid, x: float, y: float, dx: float, dy: float, radius: float) -> tuple[float, Edge]:
    """The fraction of its step at which a circle first touches a wall (over 1 if never), and the edge that it meets."""
    shapes, starts, listed, per_unit, columns, rows = walls
    first, met = MISS, (0.0, 0.0, 0.0, 0.0)
    margin = radius + SKIN
    left, right = min(x, x + dx) - margin, max(x, x + dx) + margin
    top, bottom = min(y, y + dy) - margin, max(y, y + dy) + margin
    first_column, last_column = cell_of(left, per_unit, columns), cell_of(right, per_unit, columns)
    for row in range(cell_of(top, per_unit, rows), cell_of(bottom, per_unit, rows) + 1):
        for entry in range(starts[row * columns + first_column], starts[row * columns + last_column + 1]):
            shape = listed[entry]
            x1, y1, x2, y2 = shapes[shape, 0], shapes[shape, 1], shapes[shape, 2], shapes[shape, 3]
            thick, box = shapes[shape, 4], shapes[shape, 5] != 0.0
            if max(x1, x2) + thick < left or min(x1, x2) - thick > right:
                continue
            if max(y1, y2) + thick < top or min(y1, y2) - thick > bottom:
                continue
            for edge in range(4 if box else 1):
                ax, ay, bx, by = x1, y1, x2, y2
                if box:
                    ax, ay = (x2 if edge == 1 else x1), (y2 if edge == 3 else y1)
                    bx, by = (x1 if edge == 0 else x2), (y1 if edge == 2 else y2)
                fraction = hit_line(x, y, dx, dy, margin + thick, ax, ay, bx, by)
                if fraction < first:
                    first, met = fraction, (ax, ay, bx, by)
    return first, met


@subroutine
def first_hit(walls: Walls, x: float, y: float, dx: float, dy: float, radius: float) -> tuple[float, float, float]:
    """Sweep a circle from (x, y) along the step (dx, dy).

    It returns the fraction of the step at which the circle first touches a wall, which is over 1 if it never does, and
    then the x and y of the direction that leads out from that wall.
    """
    if walls is None:
        return MISS, 0.0, 0.0
    fraction, edge = first_edge(walls, x, y, dx, dy, radius)
    if fraction == MISS:
        return MISS, 0.0, 0.0
    out_x, out_y = _offset_from_line(x + fraction * dx, y + fraction * dy, *edge)
    return fraction, out_x, out_y


@not_inlined
def touches_wall(walls: Walls, x: float, y: float, radius: float) -> bool:
    """Whether a circle overlaps an obstacle, or lies inside one."""
    if walls is None:
        return False
    shapes, starts, listed, per_unit, columns, rows = walls
    left, right = cell_of(x - radius, per_unit, columns), cell_of(x + radius, per_unit, columns)
    for row in range(cell_of(y - radius, per_unit, rows), cell_of(y + radius, per_unit, rows) + 1):
        for entry in range(starts[row * columns + left], starts[row * columns + right + 1]):
            if _is_within(shapes, listed[entry], x, y, radius):
                return True
    return False


@kernel
def touching_walls(walls: Walls, position: Array, radius: Array) -> Array:
    """An array with `touches_wall` for each circle."""
    touching = np.empty(len(position), np.bool_)
    for row in range(len(position)):
        touching[row] = touches_wall(walls, position[row, 0], position[row, 1], radius[row])
    return touching


@subroutine
def _clamp_to_arena(x: float, y: float, width: float, height: float) -> tuple[float, float]:
    return min(max(x, 0.0), width), min(max(y, 0.0), height)


@not_inlined
def _slide_among_walls(
    walls: Walls, width: float, height: float, x: float, y: float, end_x: float, end_y: float, radius: float
) -> tuple[float, float]:
    for _ in range(2):
        dx, dy = end_x - x, end_y - y
        fraction, out_x, out_y = first_hit(walls, x, y, dx, dy, radius)
        if fraction > 1.0:
            return end_x, end_y
        x, y = _clamp_to_arena(x + fraction * dx, y + fraction * dy, width, height)
        # A little more than the part that points into the wall goes, or rounding would stop the slide too.
        inward = 1.000001 * (dx * out_x + dy * out_y) / max(out_x * out_x + out_y * out_y, 1e-300)
        dx, dy = (1 - fraction) * (dx - inward * out_x), (1 - fraction) * (dy - inward * out_y)
        end_x, end_y = _clamp_to_arena(x + dx, y + dy, width, height)
    return x, y


@subroutine
def slide(
    walls: Walls, width: float, height: float, x: float, y: float, dx: float, dy: float, radius: float
) -> tuple[float, float]:
    """Where a circle at (x, y) ends the step (dx, dy).

    It slides along the first wall that it meets, and its centre stays inside the arena. `walls` is `world.walls`.
    """
    end_x, end_y = _clamp_to_arena(x + dx, y + dy, width, height)
    if walls is not None:
        return _slide_among_walls(walls, width, height, x, y, end_x, end_y, radius)
    return end_x, end_y


@kernel
def slide_all(walls: Walls, width: float, height: float, position: Array, radius: Array, steps: Array) -> None:
    """Move each circle by its step, with `slide`."""
    for row in range(len(position)):
        x, y, dx, dy = position[row, 0], position[row, 1], steps[row, 0], steps[row, 1]
        position[row, 0], position[row, 1] = slide(walls, width, height, x, y, dx, dy, radius[row])
