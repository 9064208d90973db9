#!/bin/sh
# Creates the namespace "default" at TEMPORAL_ADDRESS unless it exists. It retries, because the server's port
# opens before the server is ready.
set -u

for _ in $(seq 60); do
  temporal operator namespace describe --namespace default >/dev/null 2>&1 && exit 0
  # Results are in the store, so histories are kept only long enough to debug a failure.
  temporal operator namespace create --namespace default --retention 72h || sleep 2
done
exit 1
