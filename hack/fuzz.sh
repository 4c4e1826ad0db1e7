#!/usr/bin/env bash
# Usage: fuzz.sh TIME
# Runs every fuzz target for that long, in turn, because go test fuzzes one at a time.
set -euo pipefail
time=${1:?usage: fuzz.sh TIME}
cd "$(dirname "$0")/.."

git grep -Eo '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=: read -r file declaration; do
	target=${declaration#func }
	echo "$target in $file"
	go test "./$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "$time" </dev/null
done
