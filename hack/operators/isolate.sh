#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback. Several operators
# listen on every address, and have no flag to change that.
set -euo pipefail
unshare=(unshare --net)
[ "$(id -u)" = 0 ] || unshare+=(--map-root-user)
exec "${unshare[@]}" sh -c 'ip link set lo up && exec "$@"' isolate "$@"
