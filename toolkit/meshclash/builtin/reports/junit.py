"""JUnit XML, which most CI servers show as a list of tests."""

from xml.etree import ElementTree

from meshclash.builtin.reports._wording import describe_options, other_notes, sentence
from meshclash.plugins import FileResult, Finding, ReportContext, escape_controls


class JUnitReport:
    name = "junit"
    summary = "For a CI server's list of tests: one test a file."
    extension = ".xml"
    commands = ("check",)

    def render(self, context: ReportContext) -> str:
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(root, "testsuite")
        for file in context.check.files:
            _fill(_case(suite, file.path), file)
        for error in context.check.errors:
            ElementTree.SubElement(_case(suite, "plugins"), "error", message=escape_controls(error))
        for element in (root, suite):
            element.attrib.update(
                name="meshclash",
                tests=str(len(suite)),
                failures=str(len(suite.findall("*/failure"))),
                errors=str(len(suite.findall("*/error"))),
            )
        if context.check.options:
            options = escape_controls(describe_options(context.check))
            suite.insert(0, properties := ElementTree.Element("properties"))
            ElementTree.SubElement(properties, "property", name="options", value=options)
        ElementTree.indent(root)
        # ASCII with character references is valid UTF-8, whatever stdout's encoding is.
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root).decode()


def _case(suite: ElementTree.Element, name: str) -> ElementTree.Element:
    return ElementTree.SubElement(
        suite, "testcase", classname="meshclash", name=escape_controls(name)
    )


def _fill(case: ElementTree.Element, file: FileResult) -> None:
    case.set("file", escape_controls(file.path))
    errors = [finding for finding in file.findings if finding.severity == "error"]
    if file.error:
        ElementTree.SubElement(
            case, "error", message=escape_controls(file.error)
        ).text = escape_controls(file.error)
    elif errors:
        rules = ", ".join(dict.fromkeys(finding.rule for finding in errors))
        failure = ElementTree.SubElement(case, "failure", message=rules, type=errors[0].rule)
        failure.text = "\n".join(_line(finding, file) for finding in errors)
    lines = [_line(f, file) for f in file.findings if file.error or f.severity != "error"]
    lines += [escape_controls(f"note: {note}") for note in other_notes(file)]
    lines += [escape_controls(f"skipped {skip.rule}: {skip.reason}") for skip in file.skipped]
    if lines:
        ElementTree.SubElement(case, "system-out").text = "\n".join(lines)


def _line(finding: Finding, file: FileResult) -> str:
    return escape_controls(f"{finding.severity} {finding.rule}: {sentence(finding, file)}")
