"""GitHub Actions workflow commands, which become annotations on the run and the pull request."""

from meshclash.builtin.reports._wording import (
    describe_options,
    other_notes,
    repository_path,
    sentence,
)
from meshclash.plugins import ReportContext, escape_controls

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


class GitHubReport:
    name = "github"
    summary = "For GitHub Actions: an annotation for each finding."
    extension = ""
    commands = ("check",)

    def render(self, context: ReportContext) -> str:
        result = context.check
        lines = [_command("error", error, title="meshclash") for error in result.errors]
        for file in result.files:
            if file.error:
                message, path = f"{file.path}: {file.error}", repository_path(file.path)
                lines.append(_command("error", message, file=path, title="not checked"))
        # GitHub shows only the first few annotations of each level.
        for file, finding in result.ranked():
            # The log shows the message alone, so it names the file again.
            message = f"{file.path}: {sentence(finding, file)}"
            level, path = _LEVELS[finding.severity], repository_path(file.path)
            lines.append(_command(level, message, file=path, title=finding.rule))
        for file in result.files:
            path = repository_path(file.path)
            for note in other_notes(file):
                lines.append(_command("notice", f"{file.path}: {note}", file=path, title="note"))
        if result.options:
            lines.append(escape_controls(f"Options: {describe_options(result)}."))
        return "\n".join([*lines, result.summary])


def _command(level: str, message: str, **properties: str) -> str:
    listed = ",".join(
        f"{k}={escape_controls(v).translate(_IN_PROPERTY)}" for k, v in properties.items()
    )
    return f"::{level} {listed}::{escape_controls(message).translate(_IN_MESSAGE)}"
