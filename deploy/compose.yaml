# In this directory, put CMEDIC_PUBLIC_URL and POSTGRES_PASSWORD (letters and digits) in a file `.env`. Then:
#   docker compose up --detach --build
#   docker compose logs server          # has the link that registers the App
name: cmedic

services:
  server:
    build: ..
    image: cmedic
    restart: unless-stopped
    # Jobs in hand get 25 s to finish.
    stop_grace_period: 40s
    environment:
      CMEDIC_PUBLIC_URL: ${CMEDIC_PUBLIC_URL:?the HTTPS address at which GitHub reaches this server}
      CMEDIC_GITHUB_API_URL: ${CMEDIC_GITHUB_API_URL:-https://api.github.com}
      CMEDIC_MODE: ${CMEDIC_MODE:-review}
      DATABASE_URL: postgres://cmedic:${POSTGRES_PASSWORD:?any long word}@postgres/cmedic
    # For a proxy on this machine, which adds TLS.
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["data:/data"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cmedic
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?any long word}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, since the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cmedic]
      interval: 3s
      retries: 20

volumes:
  data:
  postgres:
