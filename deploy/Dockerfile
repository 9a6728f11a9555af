# One image for every service: docker build -f deploy/Dockerfile -t shophand .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY shared shared
COPY services services
COPY evals evals
COPY skills skills
RUN python -m venv /opt/shophand \
    && /opt/shophand/bin/pip install --no-cache-dir --constraint requirements.lock ".[bedrock,vertex]"

FROM python:3.11-slim
COPY --from=build /opt/shophand /opt/shophand
ENV PATH=/opt/shophand/bin:$PATH \
    HOME=/tmp \
    SHOPHAND_GATEWAY__HOST=0.0.0.0 \
    SHOPHAND_TELEMETRY__HOST=0.0.0.0 \
    SHOPHAND_TELEMETRY__PORT=9400
USER 10001:10001
WORKDIR /tmp
EXPOSE 8400 9400
ENTRYPOINT ["shophand"]
