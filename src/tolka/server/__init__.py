"""The HTTP service: requests in, one library call, answers out."""
