#!/usr/bin/env bash
# Installs the lab's programs into .tools, unless this version of the script already did.
set -euo pipefail
cd "$(dirname "$0")/.."

installer=go
command -v micromamba >/dev/null && installer=micromamba
stamp="$installer $(cksum <hack/tools.sh)"
[ "$(cat .tools/installed 2>/dev/null)" = "$stamp" ] && exit 0

rm -rf .tools/lab .tools/helm4
if [ "$installer" = micromamba ]; then
	echo "Installing the lab's programs from conda-forge into .tools" >&2
	create() { micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$PWD/.tools/$1" "${@:2}"; }
	create lab kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 kubernetes-helm=3.19.0 \
		opentofu=1.11.5 terraform-provider-helm=3.1.2 golangci-lint=2.12.2
	create helm4 kubernetes-helm=4.2.0
	echo "Building KWOK, which conda-forge lacks. The first time takes a few minutes." >&2
	GOBIN="$PWD/.tools/lab/bin" go install -ldflags='-s -w' sigs.k8s.io/kwok/cmd/kwok@v0.8.0
else
	echo "No micromamba: installing a smaller lab with Go. What needs OpenTofu or Kubernetes' controllers is skipped." >&2
	mkdir -p .tools/lab/bin
	envtest=$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use 1.34.x --bin-dir "$PWD/.tools/envtest" --print path)
	cp "$envtest"/* .tools/lab/bin/
	GOBIN="$PWD/.tools/lab/bin" go install helm.sh/helm/v3/cmd/helm@v3.19.0
	GOBIN="$PWD/.tools/helm4/bin" go install helm.sh/helm/v4/cmd/helm@v4.2.0
	GOBIN="$PWD/.tools/lab/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
fi
echo "$stamp" >.tools/installed
