#!/bin/sh
# Builds extension.wasm in this folder. The exit status is 69 if there is no Rust for WebAssembly.
set -eu
cd "$(dirname "$0")"
export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_LINKER=wasm-component-ld

# Zed builds for the first. conda-forge has only the second, which will do: the extension asks Zed for everything.
for target in wasm32-wasip2 wasm32-unknown-unknown; do
  if [ -d "$(rustc --print target-libdir --target $target 2>/dev/null)" ]; then
    cargo build --quiet --release --target $target
    cp "${CARGO_TARGET_DIR:-target}/$target/release/zed_threadhost.wasm" extension.wasm
    echo "Built extension.wasm for $target"
    exit
  fi
done
echo "There was no Rust with the target wasm32-wasip2." >&2
exit 69
