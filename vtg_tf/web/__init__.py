"""`vtg serve`: a web page and an HTTP API in front of the models."""
