"""Pages that need no network: templates that escape every value, and pictures inside them."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2

from linsep.output import replacing


def write_page(template: Path, path: str | Path, **values: Any) -> None:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    page = environment.from_string(template.read_text(encoding="utf-8")).render(**values)
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="backslashreplace")


def as_address(figure: Any, dpi: int = 130) -> str:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
