version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, gosec, misspell, noctx, nolintlint, revive, unconvert, unparam]
  settings:
    misspell:
      locale: UK
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist:
        - github.com/mmcloughlin/avo/build
        - github.com/mmcloughlin/avo/operand
        - github.com/mmcloughlin/avo/reg
  exclusions:
    rules:
      # Tests use weak hashes, seeded randomness and programs on purpose.
      - path: _test\.go
        linters: [gosec]
      # avo's instructions read as assembly only when dot-imported.
      - source: mmcloughlin/avo
        text: dot-imports
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hotpath/hotpath]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
