"""The settings that `threadhost setup zed` tells a user to paste."""

import json

from support.host import Host
from support.peer import Json


def zed_settings(host: Host) -> Json:
    steps = host.cli("setup", "zed").stdout
    return json.JSONDecoder().raw_decode(steps, steps.index("{"))[0]
