# `vtg serve`. Build it from the repository's root:
#   docker build -f deploy/Dockerfile -t vtg-tf .
# For the pod in kubernetes.yaml add --platform=linux/amd64, as TF-Serving's image is amd64 only.
# Give it --server=URL, or mount a bundle and give it --model=/models.
FROM python:3.11-slim

COPY bazel/requirements_image.txt /source/
RUN pip install --no-cache-dir --require-hashes --no-deps -r /source/requirements_image.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source && rm -r /source \
    && useradd --create-home --uid 1000 vtg

USER 1000
EXPOSE 8080
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]
ENTRYPOINT ["vtg", "serve", "--host=0.0.0.0", "--port=8080"]
