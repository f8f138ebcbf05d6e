#!/usr/bin/env bash
# Fuzzes each parser in turn: fuzz/run.sh [SECONDS [PARSER...]].
# It needs `cargo install --locked cargo-fuzz`.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-180}
shift || true
parsers=${*:-$(head -qn 1 fuzz/seeds/* | sort -u)}
GROUNDSWELL_FUZZ_FOLDER=$(mktemp -d)
export GROUNDSWELL_FUZZ_FOLDER
trap 'rm -rf "$GROUNDSWELL_FUZZ_FOLDER"' EXIT
for parser in $parsers; do
  mkdir -p "fuzz/corpus/$parser"
  cp fuzz/seeds/"$parser"* "fuzz/corpus/$parser"
  echo "== $parser"
  # The crate forbids unsafe code, so no sanitizer is needed, and stable Rust will do.
  cargo fuzz run --sanitizer none --dev parsers "fuzz/corpus/$parser" -- \
    -max_total_time="$seconds" -max_len=4096 -timeout=20 -print_final_stats=1
done
