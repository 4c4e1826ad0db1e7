#!/usr/bin/env bash
# Usage: dist.sh FOLDER VERSION OS/ARCH...
# Writes an archive for each platform, and their checksums, in place of any earlier ones.
# With DIST_TRIAL=1 it reuses what a plain `go build` compiled, and saves minutes.
# Such a binary may not be static, and is not for release.
set -euo pipefail
usage="usage: dist.sh FOLDER VERSION OS/ARCH..."
mkdir -p "${1:?$usage}"
out=$(cd "$1" && pwd)
version=${2:?$usage}
: "${3:?$usage}"
if [[ ! $version =~ ^[A-Za-z0-9._+-]+$ ]]; then
	echo "The version '$version' must be letters, digits and . _ + - only, because it goes into file names." >&2
	exit 1
fi
cd "$(dirname "$0")/.."

build=(env CGO_ENABLED=0 go build -trimpath) level=-6
[ "${DIST_TRIAL:-}" = 1 ] && build=(go build) level=-1

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
for platform in "${@:3}"; do
	os=${platform%/*} arch=${platform#*/} exe=
	[ "$os" = windows ] && exe=.exe
	name=unjam_${version}_${os}_$arch
	echo "Building $name" >&2
	GOOS=$os GOARCH=$arch "${build[@]}" -ldflags "-s -w -X main.release=$version" -o "$stage/$name/unjam$exe" ./cmd/unjam
	# kubectl finds a plugin by its name. A hard link is stored once, and unpacks on Windows too.
	ln "$stage/$name/unjam$exe" "$stage/$name/kubectl-unjam$exe"
	tar -cf - -C "$stage/$name" "unjam$exe" "kubectl-unjam$exe" | gzip "$level" >"$stage/$name.tar.gz"
done

cd "$stage"
sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
"${sum[@]}" unjam_*.tar.gz >checksums.txt
rm -f "$out"/unjam_*.tar.gz
mv unjam_*.tar.gz checksums.txt "$out"
