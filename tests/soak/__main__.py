import argparse
import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

from soak.run import Soak
from soak.work import ScriptedWork
from support.host import Host

parser = argparse.ArgumentParser(
    prog="scripts/soak", description="The seed fixes the faults; their timing is the machine's."
)
parser.add_argument("--turns", type=int, default=10_000)
parser.add_argument("--faults", type=int, default=1_000)
parser.add_argument("--threads", type=int, default=12)
parser.add_argument("--live-agents", type=int, default=8, help="with fewer than threads, idle agents are released")
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()

host = Host(Path(tempfile.mkdtemp(prefix="th-soak-")).resolve())
print(f"The store and the log are in {host.root}, and stay there if the run fails.", flush=True)
try:
    soak = Soak(host, ScriptedWork(options.live_agents), options.seed, options.threads)
    with contextlib.closing(soak.helix.server):
        print(json.dumps(soak.run(options.turns, options.faults), indent=2))
finally:
    host.close()
if soak.complaints:
    sys.exit("\n".join(soak.complaints[:20]))
shutil.rmtree(host.root)
print("Nothing was lost, repeated or left behind.")
