"""How a report's page is recognised, and marked once its study has changed."""

from contextlib import suppress
from pathlib import Path

from belated.core.files import atomically

NAME = "report.html"  # in a result folder
_SIGNATURE = b'<meta name="generator" content="Belated">'  # as every report's page has
_MARK = b'<meta name="belated-report" content="outdated">'
_HEAD_BYTES = 300  # the start of a page, which holds both tags
_NOTICE = (
    b'<p class="warning" id="outdated" style="margin: 0 0 1.5rem">'
    b"<strong>This report is out of date.</strong> Its study has changed since it was written. "
    b"Run <code>belated report</code> on the study's folder for current results.</p>"
)


def is_foreign(page: Path) -> bool:
    """Return whether a file holds something other than a report."""
    head = _head(page) if page.exists() else b""
    return bool(head) and _SIGNATURE not in head


def mark_outdated(folder: Path) -> bool:
    """Put a notice at the top of the folder's report, and return whether there is a report.

    The page has no script, so it cannot find out for itself. A page that cannot be changed is left
    as it is, since that is no reason to stop a study.
    """
    page, head = folder / NAME, b""
    with suppress(OSError):
        head = _head(page)
        if _SIGNATURE in head and _MARK not in head:
            marked = page.read_bytes().replace(_SIGNATURE, _SIGNATURE + _MARK, 1)
            with atomically(page) as draft:
                draft.write(marked.replace(b"<body>", b"<body>" + _NOTICE, 1))
    return _SIGNATURE in head


def _head(page: Path) -> bytes:
    with page.open("rb") as file:
        return file.read(_HEAD_BYTES)
