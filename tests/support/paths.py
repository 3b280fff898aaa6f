from pathlib import Path

ROOT = Path(__file__).parents[2]
# Files that released versions wrote, or that followed their manuals.
FIXTURES = ROOT / "tests" / "fixtures"
