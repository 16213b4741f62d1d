# shellcheck shell=bash
# What tests/speed and tests/growth start with, from the repository's root: GNU time, the binary in `CMEDIC`, a
# directory `scratch` that goes at exit, and a name to commit under.
deploy/prerequisites /usr/bin/time=time
if [ -z "${CMEDIC:-}" ]; then
  cargo build --quiet --locked --release
  CMEDIC=$PWD/target/release/cmedic
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GIT_{AUTHOR,COMMITTER}_NAME=benchmark GIT_{AUTHOR,COMMITTER}_EMAIL=benchmark@example.invalid
