"""ESRI ASCII grids as GIS tools write them, made from values that are known."""

from pathlib import Path
from random import Random

import numpy as np

import ecosim
from ecosim.kernels import Array
from ecosim.maps.map_file import read_map
from tools.fuzzing.cases import Case
from tools.fuzzing.mazes import as_people_save
from tools.fuzzing.spoiling import SCRAPS, spoil_text

NO_DATA = ("-9999", "-9999.0", "-3.4028234663852886e+38", "nan", "65535")


def drawn(rng: Random) -> Array:
    """Rows of values, with NaN for no data."""
    width, height, digits = rng.randint(1, 7), rng.randint(1, 7), rng.choice([0, 0, 1, 4])
    cells = [np.nan if rng.random() < 0.1 else round(rng.uniform(-500, 3_000), digits) for _ in range(width * height)]
    cells[rng.randrange(len(cells))] = 7
    return np.reshape(cells, (height, width))


def written(rows: Array, rng: Random) -> tuple[list[str], list[str]]:
    """The lines of the header, and those of the values."""
    origin, no_data, gap = rng.choice(["corner", "center"]), rng.choice(NO_DATA), rng.choice([" ", "   ", "\t"])
    header = [("ncols", rows.shape[1]), ("nrows", rows.shape[0]), (f"xll{origin}", -71.25), (f"yll{origin}", 4e6)]
    header += rng.choice([[("cellsize", 30)], [("dx", 0.5), ("dy", 0.25)]])
    header += [("NODATA_value", no_data)] * bool(np.isnan(rows).any() or rng.random() < 0.5)
    if rng.random() < 0.3:
        rng.shuffle(header)
    form, point = rng.choice(["{:.10g}", "{:.4f}", "{:.9e}"]), rng.choice("...,")
    words = [no_data if np.isnan(value) else form.format(value).replace(".", point) for value in rows.flat]
    per_line = rng.choice([rows.shape[1], rows.shape[1], 1, 5, len(words)])
    lines = [gap.join(words[at : at + per_line]) for at in range(0, len(words), per_line)]
    return [f"{name}{gap}{value}" for name, value in header], lines


class Grids:
    """A tidy or untidy file must give its values, and one wrong character among them can change only one."""

    def make(self, rng: Random) -> Case:
        header, lines = written(rows := drawn(rng), rng)
        way, play = rng.random(), rng.random() < 0.02
        if way < 0.3:
            return Case("map.asc", as_people_save(header + lines, rng), (rows, 0, True, play))
        if way < 0.55:
            line = lines[row := rng.randrange(len(lines))]
            at, typo = rng.randrange(len(line)), rng.choice(SCRAPS)[:1]
            lines[row] = line[:at] + rng.choice([typo, ""]) + line[at + rng.randrange(2) :]
            return Case("map.asc", "\n".join(header + lines).encode(errors="replace"), (rows, 1, False, play))
        return Case("map.asc", spoil_text("\n".join(header + lines), rng), (rows, np.inf, False, play))

    def check(self, case: Case) -> None:
        original, most_differences, sound, play = case.known
        try:
            file = read_map(case.name, case.content, (100, 100))
        except ecosim.InputError as error:
            assert not sound, f"a sound file was refused: {error}"
            raise
        rows = file.values(*file.size).T
        assert np.isfinite([file.low, file.high]).all(), "its lowest or highest value is not a number"
        if most_differences < np.inf:
            assert rows.shape == original.shape, "it was read as another grid"
            # One enormous value leaves fewer digits for the rest.
            is_same = np.isclose(
                rows, original, rtol=0, atol=0 if sound else np.nanmax(abs(rows)) / 1e8, equal_nan=True
            )
            assert (~is_same).sum() <= most_differences, "it was read as another grid"
        if play:
            Path("world.toml").write_text(f'size = [5, 4]\n[landscape.height]\nfile = "{case.name}"\nrange = [0, 1]')
            layer = ecosim.load("world.toml", seed=1, threads=1).world.layers["height"]
            assert ((layer >= 0) & (layer <= 1)).all(), "the layer is outside its range"
