import subprocess
import sys

SCRIPT = """
import sys
from linsep.cli import app
for command in sys.argv[1:]:
    app(command.split(), standalone_mode=False)
    assert "sklearn" not in sys.modules, command
"""


def test_the_usual_commands_do_without_scikit_learn(write, tmp_path):
    write("size,text,label\n" + "1.5,a good day out,yes\n2.5,a bad day out,no\n" * 5, "a.csv")
    write("1 1:1\n-1 2:1\n", "a.svm")
    commands = ["train a.csv --cv 2 -o m", "predict m a.csv", "evaluate m a.csv", "explain m a.csv"]
    commands += ["train a.svm -o m", "export m -o m.onnx"]
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT, *commands], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
