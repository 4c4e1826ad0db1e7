#!/usr/bin/env bash
# Usage: release.sh [--build]
# Unpacks the released version from git history, and prints the folder that holds it.
# With --build, the folder also gets the released binary, as bin/unjam-GOVERSION.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=f44ac268c38bb3cc2d38ff7d17d400d2af889d7e
release=$PWD/.tools/release/$commit

if [ ! -d "$release" ]; then
	if ! git cat-file -e "$commit" 2>/dev/null; then
		echo "The released commit $commit is not in this checkout. Run: git fetch --unshallow" >&2
		exit 1
	fi
	rm -rf "$release.partial"
	mkdir -p "$release.partial"
	git archive "$commit" | tar -xf - -C "$release.partial"
	mv "$release.partial" "$release"
fi

binary=$release/bin/unjam-$(go env GOVERSION)
if [ "${1:-}" = --build ] && [ ! -x "$binary" ]; then
	go build -C "$release" -buildvcs=false -ldflags '-s -w' -o "$binary.partial" ./cmd/unjam
	mv "$binary.partial" "$binary"
fi
echo "$release"
