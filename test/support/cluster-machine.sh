#!/usr/bin/env bash
# Process 1 of one machine of the test cluster (cluster.ts), already in namespaces of its own.
# It lives until its input closes, and the kernel then ends everything else on the machine.
#   cluster-machine.sh NAME FOLDER [PATH_TO_HIDE...]
set -euo pipefail
name=$1 folder=$2
shift 2

echo "$name" >/proc/sys/kernel/hostname
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
mkdir /run/home /run/sshd /run/etc /run/etc-work
mount --bind "$folder/$name" /run/home
# A mount on a single file would vanish when a package manager outside replaces that file.
mount -t overlay overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work /etc
cp --remove-destination "$folder/$name.hosts" /etc/hosts
cp --remove-destination "$folder/passwd" /etc/passwd
cp "$folder/sshd_config" "$folder/host_key" /run/
cd /
for path in "$@"; do
  if [[ -d $path ]]; then mount -t tmpfs tmpfs "$path"; fi
done

# The listener is forked off, so wait for the file that it writes once it listens.
/usr/sbin/sshd -f /run/sshd_config
until [[ -s /run/sshd.pid ]]; do sleep 0.01; done
echo up
read -r || true
