# Runs threadhost. A folder on the volume may be inherited from another user, so only one elsewhere is the caller's choice.
case ${THREADHOST_HOME:-} in
  "" | "$volume/home" | "$volume"/home-[0-9]*) export THREADHOST_HOME="$home" ;;
esac
exec "$venv/bin/threadhost" "$@"
