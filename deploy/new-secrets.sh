#!/bin/sh
# Prints the secrets of a new deployment, in the form that Compose's .env and `kubectl --from-env-file` both read.
#
#   (umask 077; deploy/new-secrets.sh [DATABASE_URL] > deploy/.env)
#
# With no URL, the sim uses the PostgreSQL that comes with the Compose file or with kubernetes/postgres.
set -eu
token=$(openssl rand -hex 20)
password=$(openssl rand -hex 20)
cat <<END
PLANPROOF_CONTROL_TOKEN=$token
PLANPROOF_CONTROL_TOKEN_SHA256=$(printf %s "$token" | openssl dgst -sha256 -r | cut -d' ' -f1)
PLANPROOF_DATABASE=${1:-postgresql://planproof:$password@postgres/planproof}
PLANPROOF_TASK_SECRET=$(openssl rand -hex 16)
POSTGRES_PASSWORD=$password
END
