"""The API's routes, in a file for each kind of request."""
