# Targets: cpu (the default) and gpu. Each runs "isosweep worker" as the unprivileged user isosweep.

FROM golang:1.27 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build make build

# The driver comes from the host, through NVIDIA's container toolkit. Of the rest of CUDA, only cuBLAS is needed.
FROM nvidia/cuda:12.8.1-base-ubuntu24.04 AS gpu
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates libcublas-12-8 && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 isosweep
COPY --from=build /src/bin/isosweep /usr/local/bin/
USER isosweep
ENV ISOSWEEP_DEVICE=cuda
ENTRYPOINT ["isosweep"]
CMD ["worker"]

FROM debian:trixie-slim AS cpu
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 isosweep
COPY --from=build /src/bin/isosweep /usr/local/bin/
USER isosweep
ENTRYPOINT ["isosweep"]
CMD ["worker"]
