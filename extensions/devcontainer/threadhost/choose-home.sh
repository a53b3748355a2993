# Chooses this user's folder on the volume. install.sh puts these lines at the top of the scripts that it installs.
# `home` is for whoever owns it already, or else for the container's main user, named or numbered.
home=$volume/home
if [ ! -O "$home" ]; then
  uid=$(id -u)
  if [ -e "$home" ] || [ -e "$home-$uid" ] || [ "$uid" != "$(id -u "$main_user" 2>/dev/null || echo "$main_user")" ]; then
    home=$home-$uid
  fi
fi
