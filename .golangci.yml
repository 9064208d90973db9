version: "2"

run:
  build-tags: [topology]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, revive, unconvert]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T"}]
        - name: unused-parameter
    # The imports that each package may have; see docs/design.md.
    depguard:
      rules:
        config:
          files: ["**/config/**/*.go", "**/config/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isosweep/isosweep/config
            - github.com/agnivade/levenshtein
            - github.com/dustin/go-humanize
            - github.com/spf13
            - go.yaml.in/yaml
        catalog:
          files: ["**/config/catalog/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isosweep/isosweep/config/param
        viper:
          files: ["!**/config/settings/*.go", "!$test"]
          deny:
            - pkg: github.com/spf13/viper
        step:
          files: ["**/step/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isosweep/isosweep/config
        planner:
          files: ["**/internal/planner/*.go", "!$test"]
          allow:
            - cmp
            - errors
            - fmt
            - maps
            - math
            - slices
            - strings
            - github.com/isosweep/isosweep/config$
            - github.com/isosweep/isosweep/config/catalog
            - github.com/isosweep/isosweep/config/param
            - github.com/isosweep/isosweep/internal/planner/search
            - github.com/isosweep/isosweep/step
        search:
          files: ["**/internal/planner/search/*.go", "!$test"]
          allow:
            - cmp
            - crypto/sha256
            - fmt
            - math
            - slices
            - gonum.org/v1/gonum/stat
            - github.com/isosweep/isosweep/config$
        workflows:
          files: ["**/workflows/*.go", "!$test"]
          allow:
            - cmp
            - errors
            - maps
            - slices
            - time
            - go.temporal.io/api
            - go.temporal.io/sdk/temporal
            - go.temporal.io/sdk/workflow
            - github.com/isosweep/isosweep/config$
            - github.com/isosweep/isosweep/step
            - github.com/isosweep/isosweep/workflows/protocol
        protocol:
          files: ["**/workflows/protocol/*.go", "!$test"]
          allow:
            - crypto/sha256
            - fmt
            - strings
            - time
            - github.com/isosweep/isosweep/config/catalog
            - github.com/isosweep/isosweep/step
        ml:
          files: ["**/ml/**/*.go", "!**/ml/internal/mltest/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isosweep/isosweep/ml
            - github.com/isosweep/isosweep/internal/parallel
            - codeberg.org/sbinet/npyio
            - github.com/agnivade/levenshtein
            - github.com/bep/imagemeta
            - github.com/dustin/go-humanize
            - github.com/gomlx
            - github.com/klauspost/compress
            - github.com/nlpodyssey/safetensors
            - github.com/parquet-go/parquet-go
            - github.com/pierrec/lz4
            - github.com/x448/float16
            - github.com/xuri
            - golang.org/x/image
            - golang.org/x/sync
            - golang.org/x/text
            - gonum.org
        artifacts:
          files: ["**/artifacts/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isosweep/isosweep/internal/parallel
            - github.com/isosweep/isosweep/internal/wait
            - github.com/aws/aws-sdk-go-v2
            - github.com/minio/minio-go
            - golang.org/x/sync
        store-readers:
          files: ["**/internal/jobstate/*.go", "**/internal/inventory/*.go", "!$test"]
          deny:
            - pkg: go.temporal.io
            - pkg: github.com/gomlx
            - pkg: github.com/isosweep/isosweep/ml
        no-temporal:
          files: ["**/activities/builtin/*.go", "**/activities/command/*.go", "**/activities/executor/*.go", "**/internal/ingest/**/*.go", "**/internal/ingest/*.go", "!$test"]
          deny:
            - pkg: go.temporal.io
            - pkg: github.com/isosweep/isosweep/activities$
            - pkg: github.com/isosweep/isosweep/internal/temporalclient
            - pkg: github.com/isosweep/isosweep/workflows
        worker:
          files: ["**/activities/**/*.go", "**/activities/*.go", "**/worker/*.go", "!$test"]
          deny:
            - pkg: github.com/isosweep/isosweep/starter
        starter:
          files: ["**/starter/*.go", "!$test"]
          deny:
            - pkg: github.com/isosweep/isosweep/activities
        command-line:
          files: ["!**/internal/cli/*.go", "!**/cmd/isosweep/*.go", "!$test"]
          deny:
            - pkg: github.com/spf13/cobra
            - pkg: github.com/isosweep/isosweep/internal/cli
        temporal-server:
          files: ["!**/internal/temporalserver/*.go", "!$test"]
          deny:
            - pkg: go.temporal.io/server
            - pkg: github.com/temporalio/ui-server
  exclusions:
    presets: [std-error-handling]
    rules:
      # Naming an embedded field, as in b.Metric.Load, says what is meant.
      - {linters: [staticcheck], text: QF1008}
      # Tests dot-import internal/testutil.
      - {path: _test\.go, linters: [staticcheck], text: ST1001}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
