"""Reads the fitted weights in `weights.json`, which also says what each model was fitted on, and how.

Pass weights to a Numba kernel as an argument. Numba compiles a global's value into its cache, and would
not notice when the JSON file changes.
"""

import json
from pathlib import Path
from typing import Any

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


def load_weights(model: str) -> Any:
    return json.loads(WEIGHTS_FILE.read_bytes())["models"][model]["weights"]
