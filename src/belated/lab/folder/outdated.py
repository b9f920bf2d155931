"""Marking a folder's report once its study has moved on. The page has no script to find out."""

from contextlib import suppress
from pathlib import Path

from belated.core.files import atomically

PAGE = "report.html"
_SIGNATURE = b'<meta name="generator" content="Belated">'  # as every report's page has
_MARK = b'<meta name="belated-report" content="outdated">'
_HEAD = 300  # bytes of a page, which hold both
_NOTICE = (
    b'<p class="warning" id="outdated" style="margin: 0 0 1.5rem">'
    b"<strong>This report is out of date.</strong> Its study has changed since it was written. "
    b"Run <code>belated report</code> on the study's folder for current results.</p>"
)


def mark(folder: Path) -> bool:
    """Put a notice at the top of the folder's report, and say whether it has a report.

    A page that cannot be changed is left as it is, since that is no reason to stop a study.
    """
    page, head = folder / PAGE, b""
    with suppress(OSError):
        with page.open("rb") as file:
            head = file.read(_HEAD)
        if _SIGNATURE in head and _MARK not in head:
            marked = page.read_bytes().replace(_SIGNATURE, _SIGNATURE + _MARK, 1)
            with atomically(page) as draft:
                draft.write(marked.replace(b"<body>", b"<body>" + _NOTICE, 1))
    return _SIGNATURE in head
