# The image that the pods of `replicast sweep --emit-job` run:
#   podman build --tag replicast:0.1.0 .        (or: docker build --file Containerfile ...)
FROM docker.io/library/rust:1.95-slim-trixie AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY benches benches
COPY crates crates
RUN cargo install --locked --path crates/replicast --root /usr/local

FROM docker.io/library/debian:trixie-slim
COPY --from=build /usr/local/bin/replicast /usr/local/bin/replicast
USER 65532
WORKDIR /inputs
ENTRYPOINT ["replicast"]
