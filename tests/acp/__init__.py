import sys
from pathlib import Path

SCRIPTED = (sys.executable, "-IS", str(Path(__file__).with_name("scripted.py")))
