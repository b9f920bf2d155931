"""The HTTP service and its status page. It only wraps the engine."""
