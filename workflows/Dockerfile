# Built from the repository's root: make image-workflows
ARG BASE_IMAGE=python:3.15-slim-trixie
FROM ${BASE_IMAGE}
# Caches go under HOME, so that /tmp is all that must be writable.
ENV PATH=/opt/equimt/bin:$PATH HOME=/tmp USER=equimt
COPY constraints.txt shared/requirements.txt shared/image.sh /build/
RUN sh /build/image.sh shared

COPY workflows/requirements.txt /build/
RUN sh /build/image.sh requirements
COPY . /source
# Planning and cache keys need every service's settings and word lists, but none of their dependencies.
RUN sh /build/image.sh source workflows services

USER 65532:65532
WORKDIR /tmp
ENTRYPOINT ["equimt"]
