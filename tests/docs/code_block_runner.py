"""Execute the code blocks of a documentation page.

- A command must exit with 0, or with the code in its comment `# exits N`.
- A Python expression must equal its trailing comment, if that comment is a literal.
- A YAML block is a full or partial study. A first line such as `# mine.yaml` names the file to save it to.
"""

import ast
import re

import yaml

from docs import reduced_cli

SKIP_PATTERNS = {
    "installs software": r"\bpip install|-m venv|/bin/activate|equimt setup|engine=opennmt",
    "builds or tests the project": r"^make ",
    "needs a cluster": r"kubectl|docker|^argo |equimt (submit|schedule|status)",
    "needs a server": r"://|localhost",
    "needs a pretrained model": r"\bhf:",
    "trains for minutes, even when reduced": r"equimt run mitigate",
}
"""Patterns of the commands that `Terminal.dry_run` only validates, by reason. `pytest -rP` lists the matches."""

MINIMAL_STUDY = {"corpus": {"generate": {}}, "variants": {"gn-glove": {}}}


def is_runnable(code):
    """Return whether `code` matches no skip pattern. If it matches one, print the reason."""
    for reason, pattern in SKIP_PATTERNS.items():
        if re.search(pattern, re.sub(r"\s#.*", "", code)):
            print(f"Not run, because it {reason}: {code}")
            return False
    return True


def run_command(command, terminal):
    """Run or validate `command` in `terminal`, assert its exit code, and return its output."""
    result = terminal.run(command) if is_runnable(command) else terminal.dry_run(command)
    match = re.search(r"# exits (\d+)", command)
    assert result.returncode == (int(match[1]) if match else 0), f"{command}\n{result.stdout}"
    return result.stdout


def run_python(code, namespace):
    """Execute each statement of `code` in `namespace`, comparing expressions with their literal comments."""
    for statement in ast.parse(code).body:
        source = ast.get_source_segment(code, statement)
        if isinstance(statement, ast.Expr):
            value = eval(source, namespace)
            comment = code.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
            try:
                expected = ast.literal_eval(comment)
            except SyntaxError, ValueError:  # no comment, or not a literal
                continue
            assert value == expected, source
        else:
            exec(source, namespace)


def validate_yaml_block(text, directory):
    """Save the YAML block `text` in `directory`, and validate it as a study."""
    if match := re.match(r"# (\S+\.yaml)\n", text):
        (file := directory / match[1]).write_text(text, "utf-8")
    else:
        full_study = MINIMAL_STUDY | yaml.safe_load(text)
        (file := directory / "part.yaml").write_text(yaml.safe_dump(full_study, sort_keys=False), "utf-8")
    reduced_cli.validate_study(file)
