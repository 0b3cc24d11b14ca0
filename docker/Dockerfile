# From the repository's root: docker build --file docker/Dockerfile --target cpu --tag eqa:cpu .

FROM python:3.14-slim-trixie AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PIP_DISABLE_PIP_VERSION_CHECK=1
# HOME and USER are set here so that they also hold under `docker run --user`.
ENV HOME=/home/eqa USER=eqa EQA_CACHE=/data/.cache RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
# Without ray_bootstrap_config.yaml a Ray head asks cloud metadata services where it is, even with statistics off.
RUN useradd --uid 1000 --no-create-home eqa \
    && install --directory --owner eqa --group eqa --mode 1777 /home/eqa /data \
    && echo '{}' > /home/eqa/ray_bootstrap_config.yaml
WORKDIR /data
COPY constraints.txt /src/
CMD ["eqa", "--help"]


FROM base AS gpu
# Debian drops superseded versions, so pinning them would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libegl1 libgl1 libgl1-mesa-dri \
    && rm -rf /var/lib/apt/lists/*
# NVIDIA's toolkit mounts the driver's EGL library only for `graphics`, and not always the file that points to it.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics
COPY docker/10_nvidia.json /usr/share/glvnd/egl_vendor.d/
# PyPI's torch brings its own CUDA libraries. It has a layer to itself, which outlasts changes to the source.
RUN pip install --constraint /src/constraints.txt torch
COPY . /src
# KubeRay submits jobs and probes pods through the dashboard, which is in ray[default].
RUN pip install --constraint /src/constraints.txt /src 'ray[default]'
USER 1000:1000


FROM base AS cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --constraint /src/constraints.txt --index-url "$TORCH_INDEX" torch
COPY . /src
RUN pip install --constraint /src/constraints.txt /src 'ray[default]'
USER 1000:1000
