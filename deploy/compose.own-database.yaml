# Leaves out the bundled PostgreSQL. Needs Compose 2.18 or later.
#
#   (umask 077; deploy/new-secrets.sh postgresql://USER:PASSWORD@HOST/DATABASE > deploy/.env)
#   docker compose -f deploy/compose.yaml -f deploy/compose.own-database.yaml up --build --wait
services:
  postgres:
    profiles: [unused]
  sim:
    depends_on: !reset {}
