# A layer over Helix's sandbox image, in which threadhost takes Zed's place. docs/helix.md says how to build it.
ARG HELIX_IMAGE
FROM node:22-bookworm-slim AS node

FROM ${HELIX_IMAGE}
COPY *.whl /tmp/threadhost/
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/threadhost \
    && /opt/threadhost/bin/pip install --no-cache-dir /tmp/threadhost/*.whl \
    && ln -s /opt/threadhost/bin/threadhost /usr/local/bin/threadhost \
    && rm -r /tmp/threadhost

# Claude needs Node 22. The host finds it here, and the projects keep the image's own Node.
COPY --from=node /usr/local /opt/threadhost/node/unpacked
RUN cd /opt/threadhost/node && mv unpacked "$(unpacked/bin/node --version)"

# The versions that threadhost is tested with. Otherwise each new container would download them.
RUN export PATH="$(echo /opt/threadhost/node/v*/bin):$PATH" \
    && npm install --prefix /opt/threadhost/agents --cache /tmp/npm $(/opt/threadhost/bin/python -c \
        'from threadhost.acp.catalog import BUILT_IN; print(*(it.package.pinned for it in BUILT_IN.values() if it.package))') \
    && rm -r /tmp/npm

COPY --chmod=755 zed /zed-build/zed
