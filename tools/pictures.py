"""Make the pictures in docs/pictures, with the same commands that a user would give, and the gallery's."""

import subprocess
import sys
import tempfile
from pathlib import Path

import gallery_pictures
from PIL import Image

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
STILLS = {"dots": ("dots_slalom", "--ticks", 6_150)}


def ecosim(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "ecosim", *map(str, arguments)], check=True)


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    for name, arguments in STILLS.items():
        ecosim(*arguments, "--headless", "--seed", 1, "--screenshot", path := PICTURES / f"{name}.png")
        Image.open(path).convert("RGB").quantize(dither=Image.Dither.NONE).save(path, optimize=True)
    with tempfile.TemporaryDirectory() as folder:
        replay = Path(folder, "forage.ecosim")
        ecosim("forage", "--headless", "--seed", 1, "--ticks", 6_000, "--record", replay)
        ecosim("replay", replay, "--export", PICTURES / "forage.gif", "--tick", 5_820, "--every", 2)


if __name__ == "__main__":
    if sys.argv[1:2] != ["gallery"]:
        main()
    gallery_pictures.main(sys.argv[2:])
    gallery_pictures.screens(PICTURES)
