#!/usr/bin/env bash
# Checks a GPU against the CPU: every model, metric, estimator and precision, the GMM, KNN, and exact resume.
#
#   scripts/check-cuda.sh [DEVICE]    DEVICE is cuda (the default) or cuda:N
#
# For a machine without Go, first run "make bin/devicecheck" on another machine and copy that file.
set -euo pipefail
cd "$(dirname "$0")/.."
if command -v go >/dev/null; then
  make bin/devicecheck
fi
exec bin/devicecheck -test.v -pretrained -device "${1:-cuda}"
