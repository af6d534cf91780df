"""The command line, its settings and the two HTTP applications."""
