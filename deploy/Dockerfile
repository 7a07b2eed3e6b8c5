# From the repository's root: docker build -f deploy/Dockerfile -t tolka .
FROM python:3.12-slim AS build
RUN python -m venv /opt/tolka
# The CPU build of PyTorch is several gigabytes smaller than the default one.
RUN /opt/tolka/bin/pip install --no-cache-dir torch --index-url https://download.pytorch.org/whl/cpu
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN /opt/tolka/bin/pip install --no-cache-dir /source

FROM python:3.12-slim
COPY --from=build /opt/tolka /opt/tolka
RUN useradd --uid 10001 --no-create-home tolka && install -d -o tolka /data
USER 10001
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
# Who can reach the container is decided by the address in `docker run -p`.
ENTRYPOINT ["/opt/tolka/bin/tolka", "serve", "--host", "0.0.0.0"]
CMD ["/model"]
