#!/usr/bin/env bash
# Builds the operators for `make test-operators` into .tools/operators, with their
# CustomResourceDefinitions, unless these sources already did.
set -euo pipefail
cd "$(dirname "$0")"

out=$PWD/../../.tools/operators
stamp=$(cat build.sh go.mod ./*/main.go argo/go.mod argo/*/main.go | cksum)
[ "$(cat "$out/built" 2>/dev/null)" = "$stamp" ] && exit 0
echo "Building the operators into .tools/operators. The first time takes about 25 minutes of CPU." >&2
mkdir -p "$out/bin" "$out/crds"

build() { go build -ldflags='-s -w' -o "$out/bin/" "$@"; }
folder() { go mod download -json "$1" | sed -n 's/.*"Dir": "\(.*\)",/\1/p'; }
crds() { for file in "${@:2}"; do echo ---; cat "$file"; done >"$out/crds/$1.yaml"; }

build ./cert-manager-controller github.com/fluxcd/{source,kustomize}-controller
crds cert-manager "$(folder github.com/cert-manager/cert-manager)"/deploy/crds/*.yaml
crds flux {"$(folder github.com/fluxcd/source-controller)","$(folder github.com/fluxcd/kustomize-controller)"}/config/crd/bases/*.yaml

provider=github.com/crossplane-contrib/provider-kubernetes
GOBIN=$out/bin go install -ldflags='-s -w' $provider/cmd/provider@v0.17.1
crds crossplane "$(folder $provider@v0.17.1)"/package/crds/*.yaml
# Crossplane itself would set up the conversion webhook, which the tests do not need.
sed -i '/^  conversion:/,/^  group:/{/^  group:/!d}' "$out/crds/crossplane.yaml"

cd argo
build ./argocd github.com/argoproj/argo-rollouts/cmd/rollouts-controller
crds argo-cd "$(folder github.com/argoproj/argo-cd/v3)"/manifests/crds/*-crd.yaml
crds argo-rollouts "$(folder github.com/argoproj/argo-rollouts)"/manifests/crds/*-crd.yaml
# Argo CD keeps its cache in Redis.
[ -x "$out/redis/bin/redis-server" ] ||
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$out/redis" redis-server=8.8.0

echo "$stamp" >"$out/built"
