#!/usr/bin/env bash
# Fails if a program that compiles against the released audit packages could stop compiling.
set -euo pipefail
cd "$(dirname "$0")/.."

version=v0.0.0-20261211212107-2c960c75c82f
release=$(hack/release.sh)
cache=$release.api/$(go env GOVERSION)-$version
apidiff=$cache/apidiff
packages=(audit audit/condition audit/deletion audit/helm audit/lease)

if [ ! -e "$cache/complete" ]; then
	rm -rf "$cache"
	GOBIN=$cache go install "golang.org/x/exp/cmd/apidiff@$version"
	cp -R "$release" "$cache/tree"
	(
		cd "$cache/tree"
		# audit.Input.Source and audit.Reader are types of the release's internal/source, which is
		# internal/cluster here. No outside program can name either, so the release's copy gets the
		# same name. apidiff does not look inside such types; hack/outside pins their methods.
		mv internal/source internal/cluster
		find audit internal -name '*.go' -exec perl -pi -e \
			's{("github.com/unjam/unjam/internal)/source"}{source $1/cluster"}; s{^package source$}{package cluster}' {} +
		for package in "${packages[@]}"; do
			GOFLAGS=-buildvcs=false "$apidiff" -w "$cache/${package//\//-}" "./$package"
		done
	)
	rm -rf "$cache/tree"
	touch "$cache/complete"
fi

status=0
for package in "${packages[@]}"; do
	changes=$("$apidiff" -incompatible "$cache/${package//\//-}" "./$package")
	if [ -n "$changes" ]; then
		printf '%s breaks programs that were written against the release:\n%s\n' "$package" "$changes" >&2
		status=1
	fi
done
exit "$status"
