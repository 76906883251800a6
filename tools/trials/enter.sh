#!/bin/bash
# Run in new mount and process namespaces. Starts a shell in a copy of this machine that lives in memory,
# so that apt, pip and rm change nothing that lasts. Only $1/output is shared with the outside.
set -e
scratch=$1 tools=$(dirname "$(realpath "$0")")
mount -t tmpfs trial "$scratch/layers"
cd "$scratch/layers"
mkdir upper work root
mount -t overlay trial -o lowerdir=/,upperdir=upper,workdir=work root
mount -t proc proc root/proc
mount --rbind /dev root/dev
mount --rbind /sys root/sys
for folder in tmp mnt dev/shm; do mount -t tmpfs trial "root/$folder"; done
mkdir -p root/tmp/output root/srv/project
mount --bind "$scratch/output" root/tmp/output

cp "$tools"/bin/* root/usr/local/bin

# The user is root, and answers yes.
printf '#!/bin/sh\nexec "$@"\n' > root/usr/local/bin/sudo
chmod +x root/usr/local/bin/sudo
echo 'APT::Get::Assume-Yes "true";' > root/etc/apt/apt.conf.d/99yes
exec chroot root bash -c 'cd /srv/project && exec bash --norc'
