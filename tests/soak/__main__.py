import argparse
import json
import sys
import tempfile
from pathlib import Path

from soak.run import Soak
from support.host import Host

parser = argparse.ArgumentParser(
    prog="scripts/soak", description="The seed fixes the faults; their timing is the machine's."
)
parser.add_argument("--turns", type=int, default=10_000)
parser.add_argument("--faults", type=int, default=1_000)
parser.add_argument("--threads", type=int, default=12)
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()

with tempfile.TemporaryDirectory(prefix="th-soak-") as root:
    host = Host(Path(root).resolve())
    try:
        soak = Soak(host, options.seed, options.threads)
        print(json.dumps(soak.run(options.turns, options.faults), indent=2))
    finally:
        host.close()
        soak.helix.server.close()
print("\n".join(soak.complaints[:20]) or "Nothing was lost, repeated or left behind.")
sys.exit(bool(soak.complaints))
