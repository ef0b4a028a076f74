#!/bin/sh
# Makes the image named $1 from Debian's packages and conda-forge's Python, so that testing the images needs no registry.
set -eu
buildah inspect --type image "$1" > /dev/null 2>&1 && exit

root=$(mktemp -d)
trap 'rm -r --one-file-system "$root"' EXIT
debootstrap --variant=minbase --include=ca-certificates bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
rm "$root"/var/cache/apt/archives/*.deb
chmod 755 "$root"
micromamba create -q -y --always-copy -p "$root/opt/python" --relocate-prefix /opt/python -c conda-forge \
  "python=$(cat "$(dirname "$0")/../../.python-version")"
ln -s /opt/python/bin/python3 "$root/usr/local/bin/python3"

# pip trusts what it trusts here, and looks first among the wheels that `make test-images` mounts.
mkdir "$root/wheels"
cp "${PIP_CERT:-/etc/ssl/certs/ca-certificates.crt}" "$root/etc/pip.crt"
printf '[global]\ncert = /etc/pip.crt\nfind-links = /wheels\n' > "$root/etc/pip.conf"

container=$(buildah from scratch)
buildah add --quiet "$container" "$root" /
buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah commit --quiet --rm "$container" "$1"
