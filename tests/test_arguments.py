"""No argument value reaches a run's files, unless the user asks for that."""

import base64
import random
import sys

import pytest
from support import CTXTRACE, FAKE, Run, build_c, run

FORMS = [
    ["{}"],
    ["-p{}"],
    ["-x", "{}"],
    ["-m", "{}"],
    ["--{name}", "{}"],
    ["--{name}={}"],
    ["--{name}", "-{}"],
    ["--{name}", "--{}"],
    ["--{name}", "--{}="],
    ["--{name} {}"],
    ["--{name}:{}"],
    ["--", "--{lower}"],
    ["{name}={}"],
    ["s3://user:{}@bucket/key"],
    ["-H", "Authorization: Token {}"],
    ['{{"{name}": "{}"}}'],
    ["--{name}", "-----BEGIN PRIVATE KEY-----\n{}"],
    ["--{name}", "é\t{}\udcff"],
]
STARTS = [
    ["true"],
    ["env", "KEY={}", "true"],
    ["sh", "-c", ": {}"],
    ["bash", "-ec", "exec -a 'title {}' true"],
    ["bash", "-o", "pipefail", "script"],
    [sys.executable, "-c", "'{}'"],
    [sys.executable, "-Sc'{}'"],
    [sys.executable, "-X", "{}", "-S", "script"],
]


def record(folder, *arguments, **variables):
    result = run(CTXTRACE, "run", "-o", "out", *arguments, cwd=folder, **variables)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("seed", range(4))
def test_generated_command_lines(tmp_path, seed):
    randomness = random.Random(seed)
    (tmp_path / "script").write_text("")
    secrets, reports = [], ""

    def filled(words):
        secret = "S" + base64.urlsafe_b64encode(randomness.randbytes(12)).decode()
        name = randomness.choice(["key", "db", "api-keys", "wandb.login", "x"])
        secrets.append(secret.lower())
        return [word.format(secret, name=name, lower=secret.lower()) for word in words]

    for _ in range(50):
        forms = [randomness.choice(STARTS), *randomness.choices(FORMS, k=randomness.randrange(6))]
        words = [word.encode(errors="surrogateescape") for form in forms for word in filled(form)]
        reports += record(tmp_path, "--", *words).stderr
    files = [file for file in (tmp_path / "out").rglob("*") if file.is_file()]
    stored = reports + "".join(f"{file} {file.read_text()}" for file in files)
    assert len(files) >= 50
    assert [secret for secret in secrets if secret in stored.lower()] == []


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("true --size=3 -v --fast a b --last", "true --size … --fast … --last"),
        ("python3 -u -W ignore script --model big", "python3 … script --model …"),
        ("python3 -um script -m other", "python3 -m script …"),
        ("python3 -mscript", "python3 -m script"),
        ("python3 -c 0 script", "python3 …"),
        ("bash -eu -o pipefail script script", "bash … script …"),
        ("bash --rcfile script -c :", "bash --rcfile …"),
    ],
)
def test_what_is_kept(tmp_path, typed, kept):
    for name in "script", "script.py":
        (tmp_path / name).write_text("")
    (tmp_path / "python3").symlink_to(sys.executable)
    record(tmp_path, *typed.split(), PATH=f"{tmp_path}:/usr/bin:/bin")
    assert Run(tmp_path / "out").process["command"] == kept.split()


def test_all_are_kept_on_request(tmp_path):
    record(tmp_path, "--record-arguments", "true", "--key", "a b", "")
    assert Run(tmp_path / "out").process["command"] == ["true", "--key", "a b", ""]


def test_a_title_written_over_the_arguments(fake, tmp_path):
    source = """int main(int count, char **words) {
        words[0][strlen(words[0])] = '=';
        return fork() ? wait(0) < 0 : start_cuda();
    }"""
    app = build_c(tmp_path, "app", source)
    assert fake(app, "hunter2", LD_LIBRARY_PATH=FAKE).process["command"] == [str(app), "…"]
