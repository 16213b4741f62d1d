ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
ARG RUN_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
# The two mounts keep downloaded and compiled dependencies from one build to the next.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo install --locked --path . --root /out --target-dir /src/target

FROM ${RUN_IMAGE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl libssl3 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --create-home --shell /usr/sbin/nologin cmedic
COPY --from=build /out/bin/cmedic /usr/local/bin/cmedic
USER 10001
ENV CMEDIC_LISTEN=0.0.0.0:3000 CMEDIC_DATA_DIR=/data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:3000/healthz"]
ENTRYPOINT ["tini", "--", "cmedic"]
CMD ["serve"]
