FROM python:3.11-slim AS build
ARG EXTRAS=train,postgres
ARG TORCH_INDEX
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt
WORKDIR /source

# The default torch brings several gigabytes of CUDA, and jobs train on the CPU. See docs/deployment.md.
COPY constraints.txt ./
RUN python -m venv /opt/venv && if [ -n "$TORCH_INDEX" ]; then pip install --index-url "$TORCH_INDEX" torch; fi

COPY . .
RUN pip install ".[${EXTRAS}]"


FROM python:3.11-slim
# numba's cache is tied to a CPU model. Kernels for "generic" serve on any host of the same architecture.
ARG NUMBA_CPU_NAME=generic
ENV PATH=/opt/venv/bin:$PATH \
    NUMBA_CPU_NAME=$NUMBA_CPU_NAME \
    NUMBA_CACHE_DIR=/var/cache/evodesigner \
    EVODESIGNER_DATA_DIR=/data

RUN useradd --uid 10001 --create-home evodesigner \
    && install --directory --owner evodesigner --mode 700 /data "$NUMBA_CACHE_DIR"
COPY --from=build /opt/venv /opt/venv
USER 10001
WORKDIR /data
RUN python -m service.warm_up

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]

# On this address the service starts only with a token, in EVODESIGNER_TOKEN or EVODESIGNER_TOKEN_FILE.
ENTRYPOINT ["evodesigner"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
