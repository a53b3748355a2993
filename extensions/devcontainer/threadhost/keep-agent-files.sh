# Links the agents' logins and sessions to the volume. It runs as the container's user, once for each new container.
set -eu
kept=$home/agent-files
(umask 077 && mkdir -p "$kept")

# Whether the path, something in it, or the whole home folder is a mount.
is_mounted() {
  awk -v path="$1" -v home="$HOME" '$5 == home || index($5 "/", path "/") == 1 { found = 1 } END { exit !found }' \
    /proc/self/mountinfo
}

# What is a link or a mount already, the user keeps in some other way.
keep() {
  path=$HOME/$1
  copy=$kept/$(basename "$1")
  if [ -L "$path" ] || is_mounted "$path"; then
    return
  fi
  mkdir -p "$(dirname "$path")" || return
  case $1 in
    *.json) [ -e "$copy" ] || if [ -e "$path" ]; then cp -p "$path" "$copy"; else echo '{}' >"$copy"; fi ;;
    *) mkdir -p "$copy" && { [ ! -d "$path" ] || add_missing "$path" "$copy"; } ;;
  esac || return
  # The image's own files are set aside, since some of them may differ from those on the volume.
  [ ! -e "$path" ] || mv "$path" "$path.from-image" || return
  ln -s "$copy" "$path"
}

# Files on the volume are newer than the image's, and stay.
add_missing() {
  tar -C "$1" -cf - . | tar -C "$2" -xkf - 2>/dev/null || true
}

for name in .claude .claude.json .codex .gemini .local/share/opencode; do
  keep "$name" || echo "threadhost Feature: ~/$name will not outlive a rebuild" >&2
done
