"""The gate's outcome for a terminal and for JUnit."""

import re
from collections import Counter
from xml.etree import ElementTree

from reportgen.errors import printable
from reportgen.render.text.decision.gate import GateWording
from reportgen.render.text.model.repeats import RepeatWording
from reportgen.render.text.model.verdict import VerdictWording
from reportgen.render.text.notes import NoteWording
from reportgen.render.writers.terminal import decision, wrap
from reportgen.results.evaluation import Evaluation


def gate_text(evaluation: Evaluation) -> str:
    words = GateWording(evaluation)
    lines = [f"{line.mark}  {line.name}: {line.outcome}" for line in words.lines()]
    remarks = [*NoteWording(evaluation).structure(), RepeatWording(evaluation).in_the_gate()]
    wrapped = (wrap(remark, 0, 2) for remark in remarks if remark)
    rules = "\n".join([*wrapped, *lines, words.conclusion()])
    return printable("\n\n".join(filter(None, [decision(evaluation, is_a_gate=True), rules])))


def to_junit(evaluation: Evaluation) -> bytes:
    """Returns a test for each rule. Findings and doubts are none, and go in the suite's output."""
    lines, doubts = list(GateWording(evaluation).lines()), VerdictWording(evaluation).doubts()
    cases = [line for line in lines if line.state != "warned"]
    states = Counter(line.state for line in cases)
    counts = {"tests": str(len(cases)), "failures": str(states["failed"])}
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(
        suites, "testsuite", counts, name="reportgen", errors="0", time="0"
    )
    suite.set("skipped", str(states["skipped"]))
    for line in cases:
        case = ElementTree.SubElement(
            suite, "testcase", classname=printable(line.model), name=line.name, time="0"
        )
        # Some CI systems show the message and others the body.
        tag = {"passed": "system-out", "failed": "failure"}.get(line.state, "skipped")
        message = {} if line.state == "passed" else {"message": line.outcome}
        ElementTree.SubElement(case, tag, message).text = line.outcome
    found = [f"{line.name}: {line.outcome}" for line in lines if line.state == "warned"]
    if found or doubts:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(
            [*found, *map(printable, doubts)]
        )
    return _serialised(suites)


def broken_junit(message: str) -> bytes:
    counts = {"tests": "1", "failures": "0", "errors": "1"}
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="reportgen", time="0")
    case = ElementTree.SubElement(suite, "testcase", classname="reportgen", name="check", time="0")
    ElementTree.SubElement(case, "error", message=printable(message)).text = printable(message)
    return _serialised(suites)


def is_our_junit(content: bytes) -> bool:
    return bool(re.search(rb'<testsuite [^>]*\bname="reportgen"', content))


def _serialised(suites: ElementTree.Element) -> bytes:
    ElementTree.indent(suites)
    return bytes(ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)) + b"\n"
