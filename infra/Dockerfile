# One image for Dataflow workers, the Flex Template launcher, Flink's worker pool and the CronJob.
#   docker build --file infra/Dockerfile --tag IMAGE .
ARG BEAM_VERSION=2.79.0
FROM apache/beam_python3.12_sdk:${BEAM_VERSION} AS beam
FROM gcr.io/dataflow-templates-base/python312-template-launcher-base:latest AS launcher

FROM python:3.12-slim
ARG BEAM_VERSION
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher

WORKDIR /opt/corpusmill
COPY pyproject.toml README.md ./
COPY core core
COPY transforms transforms
COPY pipelines pipelines
COPY examples examples
RUN pip install --no-cache-dir "apache-beam==${BEAM_VERSION}" ".[gcp,aws,dask]"

# Numba keeps kernels by processor. Naming one (AVX2) lets every x86-64 worker use those that the demo compiles here.
ENV NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=""
RUN corpusmill run examples/demo.yaml --set output=/tmp/demo && rm -r /tmp/demo

COPY infra/dataflow/launch.py ./
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/opt/corpusmill/launch.py
ENTRYPOINT ["/opt/apache/beam/boot"]
