# An image of one assignment's autograder. It holds the reference, so keep it private.
#
#   grader gradescope NAME -o autograder.zip
#   grader gradescope --dockerfile > Dockerfile
#   docker build --platform linux/amd64 -t NAME .
#
# To grade a folder with it, into results/results.json:
#
#   docker run --rm -v "$PWD/FOLDER:/autograder/submission:ro" \
#       -v "$PWD/results:/autograder/results" NAME /autograder/run_autograder

ARG BASE=gradescope/autograder-base
FROM ${BASE}

ARG ZIP=autograder.zip
COPY ${ZIP} /tmp/autograder.zip
RUN python3 -m zipfile -e /tmp/autograder.zip /autograder/source \
    && rm /tmp/autograder.zip \
    && install -m 755 /autograder/source/run_autograder /autograder/run_autograder \
    && bash /autograder/source/setup.sh
