"""What `make docs` needs beyond mkdocs.yml."""

import re
from pathlib import Path

from griffe import Extension
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
ROW = re.compile(r"^([a-z]\w*(?:, \w+)*)(?: {2,}|\n {4})", re.M)


def on_files(files, config):
    """Add the two pages that lie outside docs/."""
    for source, page in (("README.md", "index.md"), ("CHANGELOG.md", "changelog.md")):
        text = (ROOT / source).read_text("utf-8")
        text = text.replace("](docs/", "](").replace("](CHANGELOG.md", "](changelog.md")
        files.append(File.generated(config, page, content=text))
    return files


class ColumnsAsLists(Extension):
    """Markdown would run a docstring's rows of names and meanings into one paragraph."""

    def on_instance(self, *, obj, **kwargs):
        if obj.docstring:
            obj.docstring.value = ROW.sub(r"- `\1`: ", obj.docstring.value)
