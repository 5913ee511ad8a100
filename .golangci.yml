version: "2"

linters:
  default: standard
  enable:
    - asciicheck
    - bidichk
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # Imports run downward only.
      rules:
        graphs:
          files: ["**/graphs/**"]
          deny:
            - pkg: github.com/fieldcast/fieldcast/datasets
            - pkg: github.com/fieldcast/fieldcast/layers
            - pkg: github.com/fieldcast/fieldcast/equivariant
            - pkg: github.com/fieldcast/fieldcast/experiments
        datasets:
          files: ["**/datasets/**"]
          deny:
            - pkg: gorgonia.org
            - pkg: github.com/fieldcast/fieldcast/layers
            - pkg: github.com/fieldcast/fieldcast/equivariant
            - pkg: github.com/fieldcast/fieldcast/experiments
        layers:
          files: ["**/layers/**"]
          deny:
            - pkg: github.com/fieldcast/fieldcast/datasets
            - pkg: github.com/fieldcast/fieldcast/equivariant
            - pkg: github.com/fieldcast/fieldcast/experiments
        equivariant:
          files: ["**/equivariant/**"]
          deny:
            - pkg: github.com/fieldcast/fieldcast/datasets
            - pkg: github.com/fieldcast/fieldcast/experiments
    gocognit:
      min-complexity: 40
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fieldcast/fieldcast]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
