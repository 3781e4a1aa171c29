# The default sandbox image: sh, git, python3 and node. BASE may be any Debian, Ubuntu or Alpine image.
ARG BASE=node:22-bookworm-slim
FROM ${BASE}
USER root
# Only what the base lacks is installed, so a complete base needs no network.
RUN set -e; missing=; \
    command -v git >/dev/null || missing="$missing git"; \
    command -v python3 >/dev/null || missing="$missing python3"; \
    command -v node >/dev/null || missing="$missing nodejs npm"; \
    if [ -z "$missing" ]; then :; \
    elif command -v apk >/dev/null; then apk add --no-cache ca-certificates $missing; \
    else apt-get update; \
      DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates $missing; \
      rm -rf /var/lib/apt/lists/*; \
    fi
