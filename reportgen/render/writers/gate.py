"""The gate's outcome for a terminal and for JUnit."""

from xml.etree import ElementTree

from reportgen.render.text.catalogue import printable
from reportgen.render.text.gate import GateWording
from reportgen.render.text.notes import NoteWording
from reportgen.render.text.repeats import RepeatWording
from reportgen.render.writers.terminal import wrap
from reportgen.results.evaluation import Evaluation


def gate_text(evaluation: Evaluation) -> str:
    words = GateWording(evaluation)
    lines = [
        f"{words.mark(result)}  {words.name(result)}: {words.measured(result)}"
        for result in evaluation.gate
    ]
    remarks = [*NoteWording(evaluation).structure(), RepeatWording(evaluation).in_the_gate()]
    wrapped = (wrap(remark, 0, 2) for remark in remarks if remark)
    return printable("\n".join([*wrapped, *lines, words.conclusion()]))


def to_junit(evaluation: Evaluation) -> bytes:
    words, results = GateWording(evaluation), evaluation.gate
    counts = {"tests": str(len(results)), "failures": str(sum(not r.passed for r in results))}
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(
        suites, "testsuite", counts, name="reportgen", errors="0", time="0"
    )
    for result in results:
        name, outcome = words.name(result), words.measured(result)
        case = ElementTree.SubElement(
            suite, "testcase", classname=printable(result.model), name=name, time="0"
        )
        # Some CI systems show the message and others the body.
        detail = ("system-out", {}) if result.passed else ("failure", {"message": outcome})
        ElementTree.SubElement(case, *detail).text = outcome
    ElementTree.indent(suites)
    return bytes(ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)) + b"\n"
