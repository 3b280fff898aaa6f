"""Make pictures from real runs. With no arguments it makes the gallery's and then the docs'.

python -m tools.docs.pictures gallery [WORLD...]         the cards of the gallery
python -m tools.docs.pictures docs                       docs/pictures
python -m tools.docs.pictures survey FOLDER [WORLD...]   every world, tab and screen at several sizes, to be looked over
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from tools.docs import gallery_pictures, window_pictures

PICTURES = Path(__file__).parents[2] / "docs" / "pictures"


def ecosim(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "ecosim", *map(str, arguments)], check=True)


def headless_screenshot(name: str, *arguments: object) -> None:
    ecosim(*arguments, "--headless", "--seed", 1, "--force", "--screenshot", path := PICTURES / f"{name}.png")
    window_pictures.save_quantized(Image.open(path), path)


def first_mod_screenshot() -> None:
    tutorial = (PICTURES.parent / "tutorial" / "first-mod.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for name, code in re.findall(r"^# (\w+\.\w+)\n(.*?)^```", tutorial, re.MULTILINE | re.DOTALL):
            Path(folder, name).write_text(code, encoding="utf-8")
        headless_screenshot("fur", Path(folder, "tundra.toml"), "--mod", Path(folder, "fur.py"), "--ticks", 5_000)


def make_manual_pictures() -> None:
    PICTURES.mkdir(exist_ok=True)
    window_pictures.make_manual_screenshots(PICTURES)
    headless_screenshot("dots", "dots_slalom", "--ticks", 6_150)
    first_mod_screenshot()
    with tempfile.TemporaryDirectory() as folder:
        replay = Path(folder, "forage.ecosim")
        ecosim("forage", "--headless", "--seed", 1, "--ticks", 6_000, "--record", replay)
        ecosim("replay", replay, "--force", "--export", PICTURES / "forage.gif", "--tick", 5_820, "--every", 2)


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            gallery_pictures.main([])
            make_manual_pictures()
        case ["docs"]:
            make_manual_pictures()
        case ["gallery", *worlds]:
            gallery_pictures.main(worlds)
        case ["survey", folder, *worlds]:
            window_pictures.survey(Path(folder), worlds)
        case _:
            sys.exit(__doc__)
