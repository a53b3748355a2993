"""The build hook: puts the clients into the package, as threadhost/bundled.

A client whose compiler is missing is left out, and a file beside its place says why. With THREADHOST_RELEASE=1 that is
an error. An sdist carries what was built for it, so a wheel made from one needs no compiler.
"""

import os
import runpy
import shutil
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

AS_THEY_ARE = [
    "devcontainer",
    "neovim/doc/threadhost.txt",
    "neovim/lua",
    "neovim/plugin",
    "zed/Cargo.toml",
    "zed/extension.toml",
    "zed/src",
]


class Bundles(BuildHookInterface[Any]):
    _scratch: Path | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # it reads extensions/ in the checkout
            return
        root = Path(self.root)
        building = runpy.run_path(str(root / "server/threadhost/cli/setup/building.py"))
        is_wheel = self.target_name == "wheel"
        files = {name: root / "extensions" / name for name in AS_THEY_ARE if is_wheel}
        self._scratch = Path(tempfile.mkdtemp())

        for kind in ("vsix", "web", "wasm"):
            name, build = building[kind.upper()], building[f"build_{kind}"]
            # Only an sdist has PKG-INFO. What lies built in a checkout may be older than its sources.
            if (root / "PKG-INFO").exists() and (root / "extensions" / name).exists():
                files[name] = root / "extensions" / name
                continue
            result = self._scratch / Path(name).name
            try:
                build(root, result)
                files[name] = result
            except building["NotBuilt"] as reason:
                if os.environ.get("THREADHOST_RELEASE"):
                    self.app.abort(f"A release needs extensions/{name}. {reason}")
                self.app.display_warning(f"extensions/{name} is left out. {reason}")
                if is_wheel:
                    result.write_text(str(reason), encoding="utf-8")
                    files[f"{name}.missing"] = result

        folder = "threadhost/bundled" if is_wheel else "extensions"
        build_data["force_include"] |= {str(source): f"{folder}/{name}" for name, source in files.items()}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch)
