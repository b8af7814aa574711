# docker buildx build --platform linux/amd64,linux/arm64 [--target cluster] .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim AS assemble
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates iptables libcap2-bin
COPY deploy/image/assemble /assemble
COPY --from=build /source/target/release/doorstep /doorstep
RUN /assemble node /doorstep /node && /assemble cluster /doorstep /cluster

# In place of CoreDNS.
FROM scratch AS cluster
COPY --from=assemble /cluster /
USER 65532:65532
ENTRYPOINT ["/doorstep"]

# In place of node-cache. The last stage is the default target.
FROM scratch AS node
COPY --from=assemble /node /
ENV PATH=/usr/sbin:/usr/bin
ENTRYPOINT ["/doorstep"]
