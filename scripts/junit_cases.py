"""Prints "passed NAME" or "failed NAME" for each case of a JUnit report that was not skipped."""

import sys
from xml.etree import ElementTree

for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    marks = {child.tag for child in case}
    if marks & {"failure", "error"}:
        print("failed", case.get("name"))
    elif "skipped" not in marks:
        print("passed", case.get("name"))
