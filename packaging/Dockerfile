# Untested: this file has not been run by a Docker engine.
# From the repository's root: docker build -f packaging/Dockerfile -t belfry .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /belfry ./cmd/belfry

# Command steps need a shell, and tini reaps the processes that they leave behind.
FROM debian:bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates curl tini \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --system --user-group --home-dir /data belfry \
  && install -d -m 0700 -o belfry -g belfry /data
COPY --from=build /belfry /usr/local/bin/belfry
USER belfry
WORKDIR /data
ENV BELFRY_DATA=/data BELFRY_LISTEN=:7420
VOLUME /data
EXPOSE 7420
HEALTHCHECK CMD ["curl", "-fsS", "http://127.0.0.1:7420/healthz"]
ENTRYPOINT ["tini", "--", "belfry"]
CMD ["serve"]
