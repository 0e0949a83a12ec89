# docker build --tag penstock:0.1.0 .

FROM rust:1.95-bookworm AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends jq \
    && rm -rf /var/lib/apt/lists/*
# server/build.rs compiles the browser's side of the console for it.
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN cargo build --locked --release --package penstock \
    && scripts/licenses >THIRD-PARTY-LICENSES.txt

FROM debian:bookworm-slim
# sqlite3 is for backups of a running server; see docs/backup.md.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates sqlite3 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 penstock \
    && useradd --uid 65532 --gid 65532 --home-dir /var/lib/penstock --no-create-home --no-log-init \
        --shell /usr/sbin/nologin penstock \
    && install -d -o 65532 -g 65532 -m 0700 /var/lib/penstock
COPY --from=build /src/target/release/penstock /usr/local/bin/
COPY --from=build /src/LICENSE /src/THIRD-PARTY-LICENSES.txt /usr/share/doc/penstock/
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
WORKDIR /var/lib/penstock
VOLUME /var/lib/penstock
# The console, subscriptions, and the probes and metrics of `penstock run`.
EXPOSE 3000 18001 9464
ENTRYPOINT ["penstock"]
CMD ["serve", "--listen=0.0.0.0:3000", "--data-dir=/var/lib/penstock"]
