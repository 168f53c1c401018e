# The service on PostgreSQL. See docs/deployment.md.
services:
  evodesigner:
    build:
      context: .
      args: [TORCH_INDEX]
    init: true
    restart: unless-stopped
    stop_grace_period: 50s # Requests get 20 s to finish, and then training jobs 25 s to save.
    ports:
      - 127.0.0.1:8000:8000
    environment:
      EVODESIGNER_TOKEN: ${EVODESIGNER_TOKEN:?make one with openssl rand -hex 24}
      EVODESIGNER_DATABASE_URL: postgresql://evodesigner@postgres/evodesigner
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: evodesigner
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=evodesigner]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
