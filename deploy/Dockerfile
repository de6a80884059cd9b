# driftkit with its workers and a pinned browser. From the root of driftkit's source:
#   docker build --file deploy/Dockerfile --tag driftkit .
# Then add a data repo in an image of your own:
#   FROM driftkit
#   COPY --chown=driftkit . /project
FROM python:3.11-slim-bookworm

# A release of Playwright installs exactly one build of Chromium: for this one, 161.0.8219.4.
ARG PLAYWRIGHT=1.66.1
ENV PLAYWRIGHT_BROWSERS_PATH=/opt/browsers PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1
RUN pip install "playwright==${PLAYWRIGHT}" \
    && playwright install --with-deps chromium \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /source/
COPY driftkit /source/driftkit
COPY testbench /source/testbench
COPY project_template /source/project_template
RUN pip install "/source[workers]" "playwright==${PLAYWRIGHT}" && rm -rf /source

RUN useradd --create-home --uid 1000 driftkit && install --directory --owner driftkit /project
USER 1000
WORKDIR /project
# tini reaps the browser's processes.
ENTRYPOINT ["tini", "--", "driftkit"]
