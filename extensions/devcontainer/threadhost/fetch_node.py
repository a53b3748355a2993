"""fetch_node.py MIRROR FOLDER: unpacks the latest Node.js 22 as FOLDER/vX.Y.Z. An image may have no curl."""

import hashlib
import platform
import re
import subprocess
import sys
import urllib.request
from pathlib import Path


def fetch(url: str) -> bytes:
    with urllib.request.urlopen(url, timeout=60) as reply:
        return bytes(reply.read())


def main(mirror: str, folder: str) -> None:
    latest = f"{mirror.rstrip('/')}/latest-v22.x"
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    sums = fetch(f"{latest}/SHASUMS256.txt").decode()
    if not (listed := re.search(rf"^(\w+) +(node-(v[\d.]+)-linux-{machine}\.tar\.gz)$", sums, re.MULTILINE)):
        sys.exit(f"{latest} has no build for {machine}")
    checksum, name, version = listed.groups()
    archive = fetch(f"{latest}/{name}")
    if hashlib.sha256(archive).hexdigest() != checksum:
        sys.exit(f"{name} does not match its checksum")
    (place := Path(folder, version)).mkdir(parents=True)
    subprocess.run(
        ["tar", "-xzf", "-", "--no-same-owner", "--strip-components=1"], input=archive, cwd=place, check=True
    )


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(f"Cannot get Node.js from {sys.argv[1]}: {error}")
