"""The generated pages of the manual are committed, so they must be kept up to date."""

import runpy

from harness import REPOSITORY


def test_the_generated_pages_match_the_code():
    script = runpy.run_path(str(REPOSITORY / "scripts/write_reference.py"))
    for path, text in script["generated_files"]().items():
        assert path.read_text("utf-8") == text, f"{path.name} is outdated. Run `make reference`."
        assert "|  |\n" not in text, f"Something in {path.name} has no description in the code."
