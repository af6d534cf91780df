"""Write the types of generated/ from specs/, or into the folder given."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent


def without_constants(schema: dict[str, Any]) -> dict[str, Any]:
    """The server fills constants in from the loaded spec, so a handler need not give them."""
    if isinstance(schema.get("required"), list):
        schema["required"] = [name for name in schema["required"] if "const" not in schema["properties"].get(name, {})]
    return schema


def generate(folder: Path) -> None:
    for spec in sorted((ROOT / "specs").glob("*.json")):
        document = json.loads(spec.read_bytes(), object_hook=without_constants)
        header = f'"""Made from specs/{spec.name} by `tox -e generate`. Do not edit."""'
        options = "--input-file-type openapi --output-model-type typing.TypedDict --no-use-closed-typed-dict"
        options += " --target-python-version 3.11 --enum-field-as-literal all --disable-future-imports"
        command = [sys.executable, "-m", "datamodel_code_generator", *options.split(), "--custom-file-header", header]
        command += ["--formatters", "ruff-check", "ruff-format"]
        code = subprocess.check_output(command, input=json.dumps(document), text=True, cwd=ROOT)
        (folder / f"{spec.stem}.py").write_text(code.rstrip() + "\n")


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "generated")
