import pytest

import meshclash as mc


@pytest.fixture
def load(tmp_path):
    """Load buildings, or their texts, as one scene."""

    def load(*files, **options):
        paths = [tmp_path / f"{number}.ifc" for number in range(len(files))]
        for path, file in zip(paths, files):
            path.write_text(file if isinstance(file, str) else file.text(), encoding="utf-8")
        return mc.load(*paths, **options)

    return load
