"""One small function an operation, translating between an API and the runner."""
