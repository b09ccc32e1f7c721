"""Python frames, for each CPython that scripts/test could install."""

import pytest
from support import PROGRAMS, PYTHONS, python_id

MAIN = """\
import threading
def start():
    import módulo
thread = threading.Thread(target=start)
thread.start()
thread.join()
"""
MODULE = """\
import ctypes
def 読み込む(_):
    ctypes.CDLL("%s")
list(map(読み込む, [0]))
"""


@pytest.mark.parametrize("interpreter", PYTHONS, ids=python_id)
def test_python_frames_stand_with_the_native_ones(fake, tmp_path, interpreter):
    (tmp_path / "main.py").write_text(MAIN)
    (tmp_path / "módulo.py").write_text(MODULE % (PROGRAMS / "libglobal_object.so"))
    stack = fake(interpreter, "main.py", FAKE_INIT_RESULT=100).process["cuda_init"]["stack"]
    ours = [
        frame["text"]
        for frame in stack
        if not frame["python"] or "/lib/python" not in frame["file"]
    ]
    assert ours[:2] == ["cudaFree (libglobal_object.so)", "Pool::Pool (global_object.cu:6)"]
    assert ours[-3:] == ["読み込む (módulo.py:3)", "<module> (módulo.py:4)", "start (main.py:3)"]
