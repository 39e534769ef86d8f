# An image of one assignment's autograder. It holds the reference, so keep it private.
#
#   grader gradescope NAME -o autograder.zip
#   grader gradescope --dockerfile > Dockerfile
#   docker build -t NAME .
#
# To grade a folder with it, into results/results.json:
#
#   docker run --rm -v "$PWD/FOLDER:/autograder/submission:ro" \
#       -v "$PWD/results:/autograder/results" NAME /autograder/run_autograder
#
# The image is for this machine's processor, since the sandbox's seccomp filter can't be loaded
# under emulation. An image for Gradescope itself has to be built on x86-64.

ARG BASE=gradescope/autograder-base

FROM ${BASE} AS base-amd64

FROM ubuntu:22.04 AS base-arm64
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends python3

FROM base-${TARGETARCH:-amd64}

ARG ZIP=autograder.zip
COPY ${ZIP} /tmp/autograder.zip
RUN python3 -m zipfile -e /tmp/autograder.zip /autograder/source \
    && rm /tmp/autograder.zip \
    && install -m 755 /autograder/source/run_autograder /autograder/run_autograder \
    && bash /autograder/source/setup.sh
