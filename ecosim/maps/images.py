"""Reads the brightness of a picture, however it was saved: which formats are opened, and the limit on pixels."""

import io
import warnings

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ecosim.common.errors import InputError
from ecosim.maps.raster import Raster, measurements

MAX_PIXELS = 50_000_000
# Pillow knows many more, but for some of them it would start another program.
_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "PPM")
_GDAL_NO_DATA_TAG = 42113
_TOO_LARGE = f"the limit is {MAX_PIXELS:,}; save a smaller copy"


def read_image(content: bytes) -> Raster:
    try:
        # Pillow warns of large pictures and damaged notes, neither of which the user needs to hear from it.
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(f"it has {image.width:,} x {image.height:,} pixels, but {_TOO_LARGE}")
            ImageOps.exif_transpose(image, in_place=True)
            return _raster_of(image)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"it has too many pixels: {_TOO_LARGE}") from None
    except UnidentifiedImageError:
        kinds = "a picture (PNG, JPEG, TIFF, GIF, BMP, WebP or PPM) nor an ESRI ASCII grid"
        raise InputError(f"it is neither {kinds}") from None
    except Exception:  # Pillow's decoders raise errors of many kinds
        raise InputError("the picture is damaged or cut off, so it cannot be read") from None


def _raster_of(image: Image.Image) -> Raster:
    """What is transparent counts as white, as if the picture lay on paper."""
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        cells = np.array(image)
        cells[cells == image.info.get("transparency", -1)] = 65_535
        return Raster(cells.T, 65_535)
    if image.mode in ("I", "F"):  # such as heights in a GeoTIFF
        no_data = image.getexif().get(_GDAL_NO_DATA_TAG)
        return measurements(np.asarray(image), None if no_data is None else float(no_data))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return Raster(np.asarray(image.convert("L")).T, 255)
