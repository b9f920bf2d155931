"""The status, lookups and predictions. Nothing here stores anything, or holds up a request."""
