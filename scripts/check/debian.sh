# shellcheck shell=bash
# A minimal Debian in a folder, with an ordinary user who has sudo. Delete the folder to start again.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

# make_debian FOLDER: makes it if need be, and copies the last commit to ~user/flowsign.
make_debian() {
  ((EUID == 0)) || fail "debootstrap needs root: run this with sudo"
  need_packages debootstrap git
  if [[ ! -d $1/home/user ]]; then
    debootstrap --variant=minbase --include=sudo bookworm "$1"
    chroot "$1" useradd --create-home user
    echo 'user ALL=(ALL) NOPASSWD: ALL' >"$1/etc/sudoers.d/user"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$1/usr/sbin/policy-rc.d" # no daemons
  fi
  cp /etc/hosts /etc/resolv.conf "$1/etc/"
  git -C "$root" archive --prefix flowsign/ HEAD | tar -x -C "$1/home/user"
  chroot "$1" chown -R user: /home/user
}

# in_debian FOLDER COMMAND: runs it as the user, in ~/flowsign. The mounts end with it.
in_debian() {
  # pivot_root, not chroot: the kernel refuses user namespaces inside a chroot.
  unshare --mount --pid --fork bash -es "$@" <<'END'
mount --rbind "$1" "$1"
cd "$1"
mount --rbind /dev dev
mount --rbind /sys sys
mount -t proc proc proc
pivot_root . mnt
umount --lazy /mnt
/usr/sbin/runuser --login user --command "cd flowsign && $2" </dev/null
END
}
