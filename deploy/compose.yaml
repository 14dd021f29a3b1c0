# Put POSTGRES_PASSWORD=... in deploy/.env. The sign-in link is in `docker compose logs cyberscape`.
name: cyberscape

services:
  cyberscape:
    build: { context: .., dockerfile: deploy/Dockerfile }
    environment:
      CYBERSCAPE_DATABASE_URL: postgres://cyberscape@database/cyberscape
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose one}
    ports: ["127.0.0.1:8420:8420"]
    volumes: ["data:/data"]
    depends_on: [database]
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: cyberscape
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one}
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped

volumes:
  data:
  database:
