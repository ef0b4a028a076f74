#!/bin/sh
# The steps that every Dockerfile takes. It is copied to /build, beside the requirements of the step.
set -eu
export PIP_CONSTRAINT=/build/constraints.txt PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
step=$1
shift

case $step in
shared) # The user, and an environment with what every service needs. The images share this layer.
  groupadd --gid 65532 equimt
  useradd --no-log-init --uid 65532 --gid 65532 --home-dir /tmp equimt
  python3 -m venv /opt/equimt
  pip install --requirement /build/requirements.txt
  ;;
requirements) # The service's own, and any named as arguments.
  pip install --requirement /build/requirements.txt "$@"
  ;;
source) # shared/ and the folders named as arguments, out of the checkout in /source.
  mkdir /build/source
  cd /source
  cp -r --parents pyproject.toml README.md LICENSE shared "$@" /build/source
  pip install --no-deps /build/source
  cd /
  rm -r /source /build/source
  ;;
*)
  echo "no step $step" >&2
  exit 2
  ;;
esac
