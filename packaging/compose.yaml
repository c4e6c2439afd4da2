# Untested: this file has not been run by a Docker engine.
# POSTGRES_PASSWORD=... docker compose -f packaging/compose.yaml up
name: belfry

services:
  belfry:
    build:
      context: ..
      dockerfile: packaging/Dockerfile
    environment:
      # The password goes into a URL, so keep it to letters and digits.
      BELFRY_DB: postgres://belfry:${POSTGRES_PASSWORD:?choose a database password}@postgres/belfry?sslmode=disable
    ports: ["127.0.0.1:7420:7420"]
    # Holds the key that encrypts secrets.
    volumes: ["belfry:/data"]
    depends_on:
      postgres: {condition: service_healthy}
    restart: unless-stopped
    stop_grace_period: 45s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: belfry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a database password}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "belfry"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  belfry:
  postgres:
