# Two replicas on one Valkey, behind HAProxy. See docs/shared.md.
x-replica: &replica
  build: { context: .., dockerfile: deploy/Dockerfile }
  env_file: [{ path: keys.env, required: false }]
  environment: { OUTRIGGER_STORE: "redis://valkey:6379" }
  depends_on: [valkey]
  restart: unless-stopped
  stop_grace_period: 135s # longer than shared.drain

services:
  one:
    <<: *replica
    volumes: ["one:/state", "./config.toml:/state/config.toml:ro"]
  two:
    <<: *replica
    volumes: ["two:/state", "./config.toml:/state/config.toml:ro"]
  valkey:
    image: valkey/valkey:9
    command: [valkey-server, --appendonly, "yes"]
    volumes: ["valkey:/data"]
    restart: unless-stopped
  balancer:
    image: haproxy:3.2
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["127.0.0.1:8942:8942"] # put TLS in front before you open it wider
    depends_on: [one, two]
    restart: unless-stopped

volumes: { one: {}, two: {}, valkey: {} }
