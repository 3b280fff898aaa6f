"""Make the pictures in docs/pictures, with the same commands that a user would give, and the gallery's."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import gallery_pictures
from PIL import Image

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"


def ecosim(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "ecosim", *map(str, arguments)], check=True)


def still(name: str, *arguments: object) -> None:
    ecosim(*arguments, "--headless", "--seed", 1, "--screenshot", path := PICTURES / f"{name}.png")
    Image.open(path).convert("RGB").quantize(dither=Image.Dither.NONE).save(path, optimize=True)


def first_mod() -> None:
    tutorial = (PICTURES.parent / "first-mod.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for name, code in re.findall(r"^# (\w+\.\w+)\n(.*?)^```", tutorial, re.MULTILINE | re.DOTALL):
            Path(folder, name).write_text(code, encoding="utf-8")
        still("fur", Path(folder, "tundra.toml"), "--mod", Path(folder, "fur.py"), "--ticks", 5_000)


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    still("dots", "dots_slalom", "--ticks", 6_150)
    first_mod()
    with tempfile.TemporaryDirectory() as folder:
        replay = Path(folder, "forage.ecosim")
        ecosim("forage", "--headless", "--seed", 1, "--ticks", 6_000, "--record", replay)
        ecosim("replay", replay, "--export", PICTURES / "forage.gif", "--tick", 5_820, "--every", 2)


if __name__ == "__main__":
    if sys.argv[1:2] != ["gallery"]:
        main()
    gallery_pictures.main(sys.argv[2:])
    gallery_pictures.screens(PICTURES)
