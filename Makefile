LAB := .tools/lab/bin

.PHONY: build tools lint test

build:
	go build -o bin/unjam ./cmd/unjam

tools:
	hack/tools.sh

lint: tools
	$(LAB)/golangci-lint run --allow-serial-runners ./...

test: tools
	go test -race -count=1 -timeout 20m ./...
