# TF-Serving on the CPU, and the web service in front of it:
#   vtg export --model_dir=ready-made --bundle=models
#   docker compose -f deploy/compose.yaml up
# $VTG_MODELS names another bundle, and $VTG_TOKEN makes the web service require a token.
name: vtg-tf

services:
  serving:
    image: tensorflow/serving:2.20.0
    platform: linux/amd64 # The only one that this image is built for.
    command:
      - --model_config_file=/models/models.config
      - --model_config_file_poll_wait_seconds=30
      - --enable_batching=true
      - --enable_per_model_batching_parameters=true
      # The default is 30 s, and our client waits for 60.
      - --rest_api_timeout_in_ms=65000
      # A request holds a thread until its batch has run, and the default is 4 for each CPU.
      # This is two batches of 32 for each of three models, and some to spare.
      - --grpc_max_threads=200
      - --rest_api_num_threads=200
    volumes:
      - ${VTG_MODELS:-../models}:/models:ro
    ports: # TF-Serving has no authentication, so these stay on loopback.
      - 127.0.0.1:8500:8500
      - 127.0.0.1:8501:8501
    restart: unless-stopped

  web:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command:
      - --server=grpc://serving:8500
    environment:
      VTG_TOKEN: ${VTG_TOKEN:-}
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      - serving
    stop_grace_period: 30s
    restart: unless-stopped
