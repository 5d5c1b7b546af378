from pathlib import Path

from examples import make_examples


def test_the_examples_are_what_their_script_writes(tmp_path):
    make_examples.write(tmp_path)
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    folder = Path(make_examples.__file__).parent
    assert written == {path.name: path.read_text() for path in folder.glob("*.[cfl]*")}
