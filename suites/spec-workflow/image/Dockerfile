# evalq passes its default sandbox image.
ARG EVALQ_SANDBOX_IMAGE
FROM ${EVALQ_SANDBOX_IMAGE}

USER root
COPY . /opt/typed-openspec

# With node_modules already in the context, the build needs no network.
RUN cd /opt/typed-openspec \
 && { [ -d node_modules ] || npm ci --ignore-scripts --no-bin-links; } \
 && chmod -R a+rX . && chmod a+x src/openspec.js \
 && ln -s /opt/typed-openspec/src/openspec.js /usr/local/bin/openspec
