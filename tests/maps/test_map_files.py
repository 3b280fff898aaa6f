"""Pictures and grids, as people save them, and what is said of those that cannot be used."""

import io
import struct
import zlib
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import ecosim
from ecosim.maps import ascii_grid
from ecosim.maps.map_file import MAX_MAP_BYTES, read_map
from tools.fuzzing import READERS
from tools.fuzzing.cases import judge, numbered

GREYS = np.array([[0, 51, 102, 153], [204, 255, 17, 34], [68, 85, 119, 136]], np.uint8)
GRID = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -9999\n0.1 0.2 0.8\n4 -9999 6\n"


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def rows_of(content, size=(4, 3)):
    return read_map("map", content, size).values(*size).T


def shuffled_palette():
    image = Image.fromarray(255 - GREYS).convert("P")
    image.putpalette(np.arange(255, -1, -1).repeat(3).tolist())
    return image


def turned():
    (exif := Image.Exif())[0x0112] = 6
    return saved(Image.fromarray(np.rot90(GREYS)), exif=exif)


GREY, DEEP = Image.fromarray(GREYS), Image.fromarray(GREYS.astype(np.uint16) * 257)
FORMS = {
    **{mode: saved(GREY.convert(mode)) for mode in ("L", "LA", "RGB", "RGBA")},
    **{kind: saved(GREY, kind) for kind in ("GIF", "BMP", "TIFF", "PPM")},
    **{f"16-bit {kind}": saved(DEEP, kind) for kind in ("PNG", "TIFF", "PPM")},
    "WebP": saved(GREY, "WEBP", lossless=True),
    "CMYK": saved(GREY.convert("CMYK"), "TIFF"),
    "palette": saved(shuffled_palette()),
    "turned": turned(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_picture_gives_the_same_values_in_every_form(form):
    assert np.array_equal(rows_of(FORMS[form]), GREYS / 255)
    assert np.array_equal(rows_of(FORMS[form], (3, 2)), rows_of(FORMS["L"], (3, 2)))


def test_one_bit_is_black_or_white():
    assert np.array_equal(rows_of(saved(Image.fromarray(GREYS > 100))), GREYS > 100)


def test_a_photograph_is_turned_the_way_that_it_was_held():
    (exif := Image.Exif())[0x0112] = 8
    content = saved(Image.fromarray(np.rot90(GREYS.repeat(16, 0).repeat(16, 1), -1)), "JPEG", exif=exif, quality=95)
    assert rows_of(content) == pytest.approx(GREYS / 255, abs=0.01)


def test_what_is_transparent_is_white():
    ink = Image.merge("LA", [Image.new("L", GREY.size), Image.fromarray(255 - GREYS)])
    assert np.array_equal(rows_of(saved(ink)), GREYS / 255)
    for content in (
        saved(GREY, transparency=51),
        saved(DEEP, transparency=51 * 257),
        saved(shuffled_palette(), transparency=204),
    ):
        assert np.array_equal(rows_of(content), np.where(GREYS == 51, 1, GREYS / 255))


def test_a_tiff_of_measurements_is_read_like_a_grid():
    content = saved(Image.fromarray(np.array([[1.5, -9999, 820]], np.float32)), "TIFF", tiffinfo={42113: "-9999"})
    assert np.array_equal(rows_of(content, (3, 1)), [[1.5, np.nan, 820]], equal_nan=True)


@pytest.mark.parametrize("seed", range(30))
def test_a_tile_gets_the_mean_of_the_pixels_in_it_or_else_the_pixel_that_it_is_in(seed):
    random = np.random.default_rng(seed)
    height, width, across, down = random.integers(1, 14, 4).tolist()
    pixels = random.integers(256, size=(height, width), dtype=np.uint8)

    def pixels_of(tile, tiles, count):
        if tiles > count:
            return [(2 * tile + 1) * count // (2 * tiles)]
        return [pixel for pixel in range(count) if (2 * pixel + 1) * tiles // (2 * count) == tile]

    expected = [
        [pixels[np.ix_(pixels_of(y, down, height), pixels_of(x, across, width))].mean() / 255 for x in range(across)]
        for y in range(down)
    ]
    assert rows_of(saved(Image.fromarray(pixels)), (across, down)) == pytest.approx(np.array(expected), abs=1e-5)


def test_a_grid_keeps_its_own_numbers_with_north_at_the_top():
    assert np.array_equal(rows_of(GRID.encode(), (3, 2)), [[0.1, 0.2, 0.8], [4, np.nan, 6]], equal_nan=True)
    assert rows_of(GRID.encode(), (3, 1)).tolist() == [[2.05, 0.2, 3.4]]


def test_a_grid_is_read_whole_across_the_pieces_that_it_is_split_into():
    values = np.random.default_rng(1).integers(10**6, size=(500, 400))
    content = f"ncols 400\nnrows 500\n{' '.join(map(str, values.flat))}".encode()
    assert len(content) > 2**20
    assert np.array_equal(rows_of(content, (400, 500)), values)


def fuzzed(cases):
    return Counter(judge(READERS["grid"](), numbered(READERS["grid"](), 1, number)) for number in range(cases))


def test_spoilt_grids_are_read_rightly_or_refused(folder):
    assert fuzzed(1_000).keys() == {"read", "refused"}


def test_a_grid_reader_that_is_upside_down_is_caught(folder, monkeypatch):
    measurements = ascii_grid.measurements
    monkeypatch.setattr(ascii_grid, "measurements", lambda cells, no_data: measurements(cells[::-1], no_data))
    read_map.cache_clear()
    with pytest.raises(AssertionError, match="read as another grid"):
        fuzzed(100)
    read_map.cache_clear()


def claiming(width, height):
    """A PNG whose header gives this size."""
    header = b"IHDR" + struct.pack(">II", width, height) + FORMS["L"][24:29]
    return FORMS["L"][:12] + header + struct.pack(">I", zlib.crc32(header)) + FORMS["L"][33:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "neither a picture"),
        (b"password = hunter2", "neither a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 4 3\n", "neither a picture"),
        (FORMS["RGB"][:60], "damaged or cut off"),
        (claiming(8_000, 8_000), "8,000 x 8,000 pixels, but the limit is 50,000,000"),
        (claiming(90_000, 90_000), "too many pixels: the limit is 50,000,000"),
        (MAX_MAP_BYTES * 2, "128 MiB, but the limit is 64 MiB"),
        (GRID[:-2].encode(), "5 values after its header, but 3 columns and 2 rows need 6"),
        (f"{GRID}7".encode(), "7 values after its header"),
        (GRID.replace("0.8", "hunter2").replace("\n", "\r\n").encode(), "line 7: it has something that is not a"),
        (GRID.replace("nrows 2\n", "").encode(), "its header has no nrows"),
        (GRID.replace("nrows 2", "nrows 2.5").encode(), "nrows should be a whole number"),
        (b"ncols 9000\nnrows 9000\n1", "9,000 x 9,000 cells, but the limit is 25,000,000"),
        (b"ncols 1\nnrows 1\nnodata_value 0\n0", "every one of its cells has no data"),
    ],
    ids=range(15),
)
def test_a_file_that_cannot_be_used_is_refused_without_being_quoted(cli, write, folder, content, message):
    if content is not None:
        with (folder / "my.map").open("wb") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)
    refused = cli("check", write("world.toml", '[landscape.soil]\nfile = "my.map"'))
    assert refused.code == 2
    assert "world.toml: landscape.soil.file: my.map: " in refused.err
    assert message in refused.err
    assert "hunter2" not in refused.err


@pytest.mark.parametrize("change", [{"cells": "AAAA"}, {"size": [4, 4]}, {"size": [2, 3]}, {"divisor": 0}])
def test_a_stored_map_that_is_damaged_is_refused(write, change):
    stored = read_map("map", FORMS["L"], (4, 3)).model_dump() | change
    with pytest.raises(ecosim.InputError, match=r"landscape\.soil\.file"):
        ecosim.load(write("world.toml", "size = [4, 3]"), overrides={"landscape.soil.file": stored})
