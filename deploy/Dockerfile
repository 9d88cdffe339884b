# From the repository's root: docker build --file deploy/Dockerfile --tag rillway .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package rillway --target-dir /build

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner 65532 --group 65532 /data
COPY --from=build /build/release/rillway /usr/local/bin/rillway
USER 65532:65532
ENV HOME=/data
WORKDIR /data
ENTRYPOINT ["rillway"]
