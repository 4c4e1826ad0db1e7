#!/usr/bin/env bash
# Unpacks Debian's Alertmanager into .tools, because conda-forge has none. It needs no root and starts no service.
set -euo pipefail
cd "$(dirname "$0")/.."

program=usr/bin/prometheus-alertmanager
[ -x ".tools/alertmanager/$program" ] && exit 0
if ! command -v apt-get >/dev/null; then
	echo "No apt-get: the tests that need Alertmanager are skipped." >&2
	exit 0
fi

echo "Unpacking Debian's Alertmanager into .tools" >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" .tools
apt() { apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)" "$@"; }
apt update
(cd "$work" && apt download prometheus-alertmanager)
dpkg-deb --extract "$work"/*.deb "$work/alertmanager"
# This build reads its templates from a fixed path. A relative path of the same length lets it run from .tools.
LC_ALL=C sed -i 's|/usr/share/prometheus/alertmanager|usr//share/prometheus/alertmanager|g' "$work/alertmanager/$program"
rm -rf .tools/alertmanager
mv "$work/alertmanager" .tools/
