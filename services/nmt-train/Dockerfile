# Built from the repository's root: make image-nmt-train image-opennmt
ARG BASE_IMAGE=python:3.15-slim-trixie
FROM ${BASE_IMAGE} AS torch
# Caches go under HOME, so that /tmp is all that must be writable.
ENV PATH=/opt/equimt/bin:$PATH HOME=/tmp USER=equimt
COPY constraints.txt shared/requirements.txt shared/image.sh /build/
RUN sh /build/image.sh shared

# Triton compiles the launchers of its GPU kernels when they first run.
RUN command -v gcc || { apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
    && rm -r /var/lib/apt/lists/*; }
# On Linux, pip's torch brings CUDA. Name PyTorch's CPU index here for an image without it.
ARG PIP_EXTRA_INDEX_URL
COPY services/nmt-train/requirements.txt /build/
RUN sh /build/image.sh requirements "transformers>=5" "httpcore2!=2.19.0"
# The node supplies the driver. Some clusters (GKE) mount it at these paths.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility PATH=$PATH:/usr/local/nvidia/bin LD_LIBRARY_PATH=/usr/local/nvidia/lib64
WORKDIR /tmp
ENTRYPOINT ["python", "-m", "equimt_nmt"]

# The OpenNMT-py engine. It shares the environment above, as one of its own would hold a second torch.
FROM torch AS opennmt
ENV EQUIMT_OPENNMT=/opt/opennmt
COPY services/nmt-train/equimt_nmt/opennmt/requirements.txt /build/
RUN sh /build/image.sh requirements
COPY . /source
RUN sh /build/image.sh source services/nmt-train \
    && PIP_NO_CACHE_DIR=1 python -c 'from equimt_nmt.opennmt.environment import install_environment; install_environment(create_venv=False)'
USER 65532:65532

FROM torch AS nmt-train
COPY . /source
RUN sh /build/image.sh source services/nmt-train
USER 65532:65532
