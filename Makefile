PYTHON ?= python3

.PHONY: run test

run: .venv/bin/moorage
	.venv/bin/moorage server --demo

test: .venv/bin/tox
	.venv/bin/tox

.venv/bin/tox: requirements/tox.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r requirements/tox.txt
	touch $@

.venv/bin/moorage: .venv/bin/tox pyproject.toml requirements/dev.txt
	.venv/bin/uv pip install --quiet --python .venv/bin/python -c requirements/dev.txt -e .
	touch $@
