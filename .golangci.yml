version: "2"
run:
  build-tags: [charts]
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars, usetesting]
  settings:
    errcheck:
      # Printing goes to a terminal or a buffer, and these are closed after reading.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.ReadCloser).Close]
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/unjam/unjam]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
