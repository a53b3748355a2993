"""Prompts for the scripted agent."""

import json
import sys
from pathlib import Path
from typing import Any

AGENT = [sys.executable, str(Path(__file__).with_name("scripted_agent.py"))]


def script(*steps: list[Any]) -> str:
    return "@script " + json.dumps(steps)


def words(count: int) -> str:
    return "".join(f"w{number} " for number in range(count))
