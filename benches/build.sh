#!/usr/bin/env bash
# The CPU time of a cold release build of each revision that is named, one after the other.
#
#     benches/build.sh 34906fd HEAD
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for revision in "$@"; do
  folder=$(mktemp -d -p "$scratch")
  git -C "$repository" archive "$revision" | tar -x -C "$folder"
  cd "$folder"
  cargo fetch --quiet --locked

  TIMEFORMAT="$revision: %U s user and %S s system, in %R s"
  time cargo build --quiet --release --locked --target-dir "$folder/target"
done
