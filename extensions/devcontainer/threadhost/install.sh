#!/bin/sh
# Runs as root while the image is built. DESTDIR moves the whole installation, as it does for make.
set -eu

root=${DESTDIR:-}
venv=$root/opt/threadhost

fail() {
  echo "threadhost Feature: $1" >&2
  exit 1
}

source=${SOURCE:-}
if [ -z "$source" ]; then
  set -- "$(cd "$(dirname "$0")" && pwd)"/threadhost-*.whl
  [ -f "$1" ] || fail "put a threadhost wheel in the Feature's folder, or set its 'source' option"
  [ $# -eq 1 ] || fail "the Feature's folder has $# wheels; keep one"
  source=$1
fi
case $source in
  /* | *://*) ;;
  *) fail "'source' must be a URL or an absolute path: a bare name would install someone else's package" ;;
esac

find_python() {
  for name in python3 python3.14 python3.13 python3.12 python3.11; do
    if "$name" -c 'import ensurepip, sqlite3, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  return 1
}

add_packages() {
  if command -v apt-get >/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates git python3-venv
  elif command -v apk >/dev/null; then
    apk add --no-cache ca-certificates git python3
  elif command -v dnf >/dev/null; then
    dnf install -y ca-certificates git python3
  fi
}

if ! find_python >/dev/null || ! command -v git >/dev/null; then
  add_packages
fi
python=$(find_python) ||
  fail "this image has no Python 3.11 or later; add the Feature ghcr.io/devcontainers/features/python"

umask 022
"$python" -m venv --clear "$venv"
"$venv/bin/pip" install --quiet --no-cache-dir --disable-pip-version-check "$source"
mkdir -p "$root/usr/local/bin" "$root/var/lib/threadhost"
ln -sf "$venv/bin/threadhost" "$root/usr/local/bin/threadhost"

# The user's id may be changed after this script, to match the machine's, so no owner set here would hold. A new volume
# copies this mode, and the host makes its own private folder inside.
chmod 1777 "$root/var/lib/threadhost"

"$root/usr/local/bin/threadhost" --version
