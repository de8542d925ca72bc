"""Where compiled code is kept."""

import os
from pathlib import Path

import platformdirs


def cache_root() -> Path:
    root = os.environ.get("ASCEND_SIM_CACHE") or platformdirs.user_cache_dir("ascend-sim")
    return Path(root).absolute()
