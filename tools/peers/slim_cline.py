"""Run cline.slim, which prints its results as JSON. SLiM 5 must be on the path: `conda install -c conda-forge slim`.

python slim_cline.py SEED WIDTH LOCI TICKS [FILE.trees]
"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    seed, width, loci, ticks, *trees = sys.argv[1:]
    constants = [f"WIDTH={width}", f"LOCI={loci}", f"TICKS={ticks}", *(f"TREES='{file}'" for file in trees)]
    options = [word for constant in constants for word in ("-d", constant)]
    os.execvp("slim", ["slim", "-l", "0", "-s", seed, *options, str(Path(__file__).with_name("cline.slim"))])
