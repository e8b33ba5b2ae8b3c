# compose.yaml with TF-Serving on a GPU. It needs the NVIDIA Container Toolkit.
#   docker compose -f deploy/compose.gpu.yaml up
name: vtg-tf

services:
  serving:
    extends:
      file: compose.yaml
      service: serving
    image: tensorflow/serving:2.20.0-gpu
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  web:
    extends:
      file: compose.yaml
      service: web
