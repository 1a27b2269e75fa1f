version: "2"

run:
  timeout: 5m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gocognit:
      min-complexity: 25
    gosec:
      excludes:
        - G104 # errcheck covers unchecked errors
        - G204 # the harness and `inturn session` exist to start programs
        - G304 # operators name the files that inturn reads
        - G703 # the same, where gosec follows the name through the code
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gosec]
      - path: proxy/stream_test\.go # its helper closes each body when the test ends
        linters: [bodyclose]
      - path: ^harness/(peer|mcp)bench/ # they start the programs that their user names, on a private network
        linters: [gosec]
      - path: ^lanes/ # these implement Command, whose method returns an error
        text: decide - result 0
        linters: [unparam]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/inturn-gateway/inturn]
