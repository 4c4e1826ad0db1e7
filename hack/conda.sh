#!/usr/bin/env bash
# Usage: conda.sh FOLDER PACKAGE=VERSION...
# Installs packages from conda-forge into .tools/FOLDER, unless these same ones are there.
set -euo pipefail
usage="usage: conda.sh FOLDER PACKAGE=VERSION..."
: "${1:?$usage}" "${2:?$usage}"
if [[ ! $1 =~ ^[a-z][a-z0-9.-]*$ ]]; then
	echo "'$1' cannot be a folder in .tools." >&2
	exit 1
fi
cd "$(dirname "$0")/.."

folder=$PWD/.tools/$1 packages=("${@:2}")
[ "$(cat "$folder/installed" 2>/dev/null)" = "${packages[*]}" ] && exit 0
if ! command -v micromamba >/dev/null; then
	echo "Installing ${packages[*]} needs micromamba." >&2
	exit 1
fi

echo "Installing ${packages[*]} from conda-forge into .tools/$1" >&2
rm -rf "$folder"
micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$folder" "${packages[@]}"
echo "${packages[*]}" >"$folder/installed"
