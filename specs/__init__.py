"""The two OpenAPI documents: the one source of routes, validation, defaults and security."""
