# PENSTOCK_ADMIN_PASSWORD=... docker compose --file deploy/compose.yaml up --detach
# The password can also stand in deploy/.env. See docs/install.md.
name: penstock

services:
  penstock:
    image: penstock:0.1.0
    build: ..
    # The image is built here, and is in no registry.
    pull_policy: never
    command:
      - serve
      - --listen=0.0.0.0:3000
      - --data-dir=/var/lib/penstock
      - --dts-subscription-listen=0.0.0.0:18001
      - --dts-subscription-advertised=127.0.0.1:18001
    environment:
      # The first start needs it. Later ones ignore it.
      PENSTOCK_ADMIN_PASSWORD: ${PENSTOCK_ADMIN_PASSWORD:-}
    # On loopback only, since neither port has TLS here.
    ports:
      - 127.0.0.1:3000:3000
      - 127.0.0.1:18001:18001
    volumes:
      - data:/var/lib/penstock
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    restart: unless-stopped
    stop_grace_period: 1m
    healthcheck:
      # The image has no HTTP client.
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/3000
          && printf 'GET /healthz HTTP/1.0\r\nHost: 127.0.0.1:3000\r\n\r\n' >&3
          && head -n 1 <&3 | grep -q ' 200 '
      interval: 30s
      timeout: 5s
      start_period: 1m

volumes:
  data:
