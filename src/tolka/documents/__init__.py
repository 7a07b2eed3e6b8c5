"""Documents in, documents out, with their structure and inline formatting kept."""
