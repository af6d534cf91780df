import sys
from pathlib import Path

import psutil

SCRIPTED = (sys.executable, "-IS", str(Path(__file__).with_name("scripted.py")))


def lives(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
