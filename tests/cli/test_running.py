"""What only a separate process shows."""

import contextlib
import errno
import os
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from types import SimpleNamespace

import pytest

from linsep.cli import running as commands

LINSEP = [sys.executable, "-m", "linsep"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX terminals and signals")


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "linsep", "train", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--max-updates" in result.stdout
    assert not any(name in result.stderr for name in ("numba", "sklearn", "numpy", "polars"))


def test_only_the_first_run_compiles(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [*LINSEP, "train", "-", "--model", "perceptron"]
    first, second = (
        subprocess.run(
            command, input="10 0\n11 1\n", env=env, capture_output=True, text=True, check=True
        )
        for _ in "12"
    )
    assert first.stderr.count("Compiling") == 1
    assert second.stderr == ""
    assert "212 updates" in second.stdout


@posix_only
def test_a_long_fit_shows_a_bar_and_stops_on_ctrl_c(tmp_path):
    (tmp_path / "xor").write_text("0 0 0\n0 1 1\n1 0 1\n1 1 0\n")
    (tmp_path / "model").write_text("older")
    screen, terminal = os.openpty()
    command = [*LINSEP, "train", "xor", "--model", "perceptron", "--max-updates", str(10**15)]
    command += ["-o", "model"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            while shown.count(b" updates") < 3:
                shown += os.read(screen, 4096)
                assert len(shown) < 200_000, "the bar never shows the updates"
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) == 130
        finally:
            process.kill()
            os.close(screen)
    assert b"Fitting" in shown
    assert (tmp_path / "model").read_text() == "older"


@posix_only
def test_only_a_pipe_counts_as_closed(tmp_path):
    def refuse(text):
        raise OSError(errno.EINVAL, "Invalid argument")  # as Windows does, for either

    with (tmp_path / "file").open("w") as file, contextlib.ExitStack() as stack:
        for end in (pipe := os.pipe()):
            stack.callback(os.close, end)
        for number, error in ((pipe[1], commands._ClosedPipe), (file.fileno(), OSError)):
            with pytest.raises(error):
                commands._Output(SimpleNamespace(write=refuse, fileno=lambda n=number: n)).write("")


def test_a_closed_pipe_ends_quietly(linsep, write):
    data = write("x,y\n" + "1,0\n2,1\n" * 50_000, "data.csv")
    linsep("train data.csv --rows 4 -o model")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*LINSEP, "predict", "model", data, "--proba"], **pipes) as process:
        assert process.stdout.readline() == b"prediction,p_0,p_1\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@posix_only
def test_a_full_disk_is_named_and_nothing_is_left(tmp_path):
    def limit_files():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = subprocess.run(
        [*LINSEP, "train", "sample:digits", "--memory", "1kB"],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=limit_files,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert result.stderr.startswith(f"Error: {tmp_path}: the disk is full")
    assert not list(tmp_path.iterdir())


def test_the_version_and_completion():
    def output(*words, **variables):
        return subprocess.check_output([*LINSEP, *words], env=os.environ | variables, text=True)

    assert output("--version") == f"linsep {version('linsep')}\n"
    typed = {"COMP_WORDS": "linsep train --solver l", "COMP_CWORD": "3"}
    assert output(_LINSEP_COMPLETE="complete_bash", **typed).split() == ["lbfgs"]


def test_a_pipe_gets_utf_8_whatever_the_code_page(trained):
    command = [*LINSEP, "predict", "model", "data.csv"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert output.decode().split()[4] == "垃圾"


@posix_only
def test_sigterm_leaves_no_partial_file(trained, tmp_path):
    command = [*LINSEP, "predict", "model", "-", "-o", "out.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while process.poll() is None and not list(tmp_path.glob(".*.partial.csv")):
            time.sleep(0.05)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert sorted(each.name for each in tmp_path.iterdir()) == ["data.csv", "model"]


def test_a_file_name_is_not_reworded(linsep, write):
    assert "Error: max_iter.csv, line 2" in linsep.error(
        "train", write("1,a\n2\n3,b\n4,b\n", "max_iter.csv").name
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train sample:iris --sheet Z", "--sheet does not apply"),
        ("explain model --label kind", "--label says how to read DATA"),
        ("train indexed --ignore size", "none is 'size'"),
        ("plot data.csv --min-count 99 -o out.png", "no features to draw"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(linsep, trained, write, command, message):
    write("1 1:1\n-1 2:1\n", "indexed")
    assert message in linsep.error(command)


def test_plot_reports_a_column_left_out(linsep, trained):
    assert "Left out 'id'" in linsep.run("plot data.csv -o out.png").stderr
