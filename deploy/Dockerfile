# Build from the project's root: docker build --file deploy/Dockerfile --tag cyberscape .
FROM rust:1-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN scripts/build

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /data cyberscape
COPY --from=build /source/target/release/cyberscape /usr/local/bin/
USER cyberscape
ENV CYBERSCAPE_DATA=/data CYBERSCAPE_LISTEN=0.0.0.0:8420 CYBERSCAPE_NO_OPEN=1
VOLUME /data
EXPOSE 8420
ENTRYPOINT ["cyberscape"]
CMD ["serve"]
