"""--help, the man page, and completion in real shells."""

import os
import pty
import re
import select
import subprocess

import pytest
from support import BUILD, CTXTRACE, ROOT, environment, run, succeed

SHARE = BUILD / "stage/share"
COMMANDS = ["run", "report", "inspect", "diff", "check", "export", "doctor"]

# In each shell Ctrl-T prints the line as it stands, between marks, and clears it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile"],
        f"source {SHARE}/bash-completion/completions/ctxtrace;"
        "bind 'set show-all-if-ambiguous on'; bind 'set page-completions off';"
        """show() { printf '<%s>\\n' "<$READLINE_LINE>"; READLINE_LINE=; };"""
        """bind -x '"\\C-t": show'""",
    ),
    "zsh": (
        ["zsh", "-f"],
        f"fpath=({SHARE}/zsh/site-functions $fpath); autoload compinit; compinit -uD;"
        "unsetopt list_ambiguous; bindkey -e;"
        """show() { printf '<%s>\\n' "<$BUFFER>"; BUFFER=; }; zle -N show; bindkey '^T' show""",
    ),
}


def help_of(*command):
    return succeed(CTXTRACE, *command, "--help")


def options_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def options_of(*command):
    return options_in(help_of(*command).split("Examples:")[0])


def findings():
    complaint = run(CTXTRACE, "check", "--deny", "?").stderr
    return re.findall(r"[a-z-]+", complaint.split("there are")[1].replace(" and ", " "))


@pytest.fixture(scope="module")
def manual():
    """The text under each heading."""
    page = SHARE / "man/man1/ctxtrace.1"
    result = run("man", "--warnings=w", "--local-file", page, MANWIDTH=80, LC_ALL="C.UTF-8")
    assert (result.returncode, result.stderr) == (0, "")
    assert max(map(len, result.stdout.splitlines())) <= 80
    _, *pieces = re.split(r"^(?:   )?(\S.*)\n", result.stdout, flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


@pytest.fixture(scope="module", params=SHELLS)
def press_tab(request, tmp_path_factory):
    """Types a line and Tab into a shell; returns the line after that, and all that was shown."""
    folder = tmp_path_factory.mktemp("completing")
    (folder / "old-run").mkdir()
    (folder / "old.json").touch()
    (folder / "startup.json").touch()
    command, setup = SHELLS[request.param]
    terminal, its_end = pty.openpty()
    variables = {"HOME": folder, "TERM": "vt100", "COLUMNS": 200, "LINES": 100, "HISTFILE": ""}
    shell = subprocess.Popen(
        ["setsid", "--ctty", *command],
        env=environment(PATH=f"{CTXTRACE.parent}:{os.environ['PATH']}", **variables),
        cwd=folder,
        stdin=its_end,
        stdout=its_end,
        stderr=its_end,
    )

    def send(keys, answer):
        os.write(terminal, keys.encode())
        shown = ""
        while not (found := re.search(answer, shown)):
            assert select.select([terminal], [], [], 30)[0], shown
            shown += os.read(terminal, 65536).decode()
        return found[1].rstrip(), shown

    send(f"{setup}; PS1='rea''dy '\n", "(ready)")
    yield lambda line: send(f"{line}\t\x14", "<<(.*)>>")
    shell.kill()
    shell.wait()
    os.close(terminal)
    os.close(its_end)


def test_these_are_all_the_commands():
    assert re.findall(r"^  ([a-z]+)  ", help_of(), re.MULTILINE) == COMMANDS


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples_and_fits_80_columns(command):
    text = help_of(*command.split())
    assert text.startswith(f"Usage: ctxtrace {command}")
    assert f"ctxtrace {command}" in text.split("Examples:\n")[1]
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("reprot", "report"), ("dif", "diff"), ("--verison", "--version"), ("diff --jsno", "--json")],
)
def test_a_slip_gets_a_suggestion(typed, meant):
    result = run(CTXTRACE, *typed.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert f"did you mean {meant}?" in result.stderr


def test_a_word_like_no_command_gets_the_way_to_help():
    assert "see ctxtrace --help" in run(CTXTRACE, "./my-program").stderr


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_manual_has_the_same_options_as_help(manual, command):
    text = manual[f"ctxtrace {command}" if command else "OPTIONS"]
    if re.search(r"READING\s+OPTIONS", text):
        text += manual["READING OPTIONS"]
    if re.search(r"BINARY\s+OPTIONS", text):
        text += manual["BINARY OPTIONS"]
    assert options_in(text) == options_of(*command.split())


def test_the_manual_has_each_variable_status_and_finding(manual):
    variables = re.findall(r'"(CTXTRACE_\w+)"', (ROOT / "common/settings.h").read_text())
    assert set(re.findall(r"CTXTRACE_\w+", manual["ENVIRONMENT"])) == set(variables)
    statuses = re.findall(r"^ +(\d+) ", manual["EXIT STATUS"], re.MULTILINE)
    assert statuses == ["125", "126", "127", "0", "1", "2"]
    listed = manual["ctxtrace check"].split("are:")[1].split(".")[0]
    assert re.findall(r"[a-z-]+", re.sub(r"-\s+", "-", listed)) == findings()


def test_completion_offers_each_command(press_tab):
    _, shown = press_tab("ctxtrace ")
    assert set(COMMANDS) <= set(re.findall(r"\w+", re.sub(r"\x1b\[\d*\w", " ", shown)))
    assert options_of() <= options_in(shown)


@pytest.mark.parametrize("command", COMMANDS)
def test_completion_offers_each_option(press_tab, command):
    _, shown = press_tab(f"ctxtrace {command} --")
    assert options_in(shown) == options_of(command) | {"--help"}


def test_completion_offers_each_finding(press_tab):
    _, shown = press_tab("ctxtrace check --deny ")
    assert [finding for finding in findings() if finding not in shown] == []


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("rep", "ort"),
        ("report --lib", "raries"),
        ("report ol", "d-run/"),
        ("report --json ol", "d-run/"),
        ("report --html sta", "rtup.json"),
        ("report --rank ol", ""),
        ("diff sta", "rtup.json"),
        ("inspect sta", "rtup.json"),
        ("check --no-jit sta", "rtup.json"),
        ("export --format p", "erfetto"),
        ("export --format=b", "aseline"),
        ("run --names=a", "ll"),
        ("run -o ol", "d-run/"),
        ("run -o out --window 5 ctxtra", "ce"),
        ("run --names -- ctxtra", "ce"),
        ("run ./app --win", ""),
        ("check --no-init -- ctxtra", "ce"),
        ("check --no-init -- cat sta", "rtup.json"),
        ("check --deny jit,header-z", "ero-fill"),
    ],
)
def test_completion_completes(press_tab, typed, added):
    line, _ = press_tab(f"ctxtrace {typed}")
    assert line.rstrip(",") == f"ctxtrace {typed}{added}"
