ARG REDIS_IMAGE=redis:7-bookworm
FROM ${REDIS_IMAGE}
COPY start.sh /start.sh
# A new volume takes the owner of the directory that it covers. 999 is the public image's own user.
RUN chmod 644 /start.sh && mkdir -p /data /run/evalq && chown 999:999 /data /run/evalq
USER 999:999
ENTRYPOINT ["sh", "/start.sh"]
