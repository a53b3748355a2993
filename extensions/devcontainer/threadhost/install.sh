#!/bin/sh
# Runs as root while the image is built. DESTDIR moves the whole installation, as it does for make.
set -eu

root=${DESTDIR:-}
venv=$root/opt/threadhost
volume=$root/var/lib/threadhost
here=$(cd "$(dirname "$0")" && pwd)

warn() {
  echo "threadhost Feature: $1" >&2
}

fail() {
  warn "$1"
  exit 1
}

source=${SOURCE:-}
if [ -z "$source" ]; then
  set -- "$here"/threadhost-*.whl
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

has_node() {
  command -v npx >/dev/null && node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null
}

# It stays off PATH, so the project keeps its own Node. The host finds it in its virtual environment.
add_node() {
  if command -v apk >/dev/null; then # nodejs.org's builds need glibc
    apk add --no-cache nodejs npm
  else
    "$python" "$here/fetch_node.py" "$NODEMIRROR" "$venv/node"
  fi
}

umask 022
"$python" -m venv --clear "$venv"

if [ -n "${NODEMIRROR:-}" ] && ! has_node; then
  add_node || warn "Node.js 22 was not installed, and the built-in agents need it"
fi

# A git+ source needs Node to build the VS Code extension.
set -- "$venv"/node/*/bin
PATH=$1:$PATH "$venv/bin/pip" install --quiet --no-cache-dir --disable-pip-version-check "$source"

set -- "$venv"/lib/python*/site-packages/threadhost/bundled/vscode/threadhost.vsix
if [ -f "$1" ]; then
  cp "$1" "$venv/threadhost.vsix"
else
  warn "this build of threadhost has no VS Code extension"
fi

# The user's id may be changed after this script, to match the machine's, so no owner set here would hold. A new volume
# copies this mode, and each user makes a private folder inside.
mkdir -p "$root/usr/local/bin" "$volume"
chmod 1777 "$volume"

# script NAME DESTINATION: installs one of the Feature's scripts, with the lines that choose the user's folder first.
script() {
  rm -f "$2"
  {
    printf "#!/bin/sh\nvenv='%s' volume='%s' main_user='%s'\n" "$venv" "$volume" "${_REMOTE_USER:-root}"
    cat "$here/choose-home.sh" "$here/$1"
  } >"$2"
  chmod 755 "$2"
}
script run.sh "$root/usr/local/bin/threadhost"
script keep-agent-files.sh "$venv/keep-agent-files.sh"

"$root/usr/local/bin/threadhost" --version
