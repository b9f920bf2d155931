"""A MkDocs hook that makes links to the rest of the repository work on the site too.

A page links to a file outside `docs/` by its relative path, as a forge expects. The site gets a
page for each such file, under `repository/`, and the link is pointed there.
"""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

DOCS = Path(__file__).parent.resolve()
ROOT = DOCS.parent
COPIES = "repository"
LINK_TARGET = re.compile(r"(?<=\]\()[^)#:]+(?=[)#])")


def on_files(files, config):
    """Add a page for each file outside `docs/` that a page links to, directly or not."""
    unread = [Path(file.abs_src_path).resolve() for file in files.documentation_pages()]
    while unread:
        source = unread.pop()
        for link in LINK_TARGET.findall(source.read_text()):
            target = (source.parent / link).resolve()
            if not target.is_file() or site_path(target) in files.src_uris:
                continue
            text = target.read_text()
            if target.suffix == ".md":
                unread.append(target)
            else:
                text = f"# `{target.relative_to(ROOT)}`\n\n````{target.suffix[1:]}\n{text}````\n"
            hidden = InclusionLevel.NOT_IN_NAV
            files.append(File.generated(config, site_path(target), content=text, inclusion=hidden))
    return files


def on_page_markdown(markdown, page, **_):
    """Point each relative link at its target's place on the site."""
    folder = Path(page.file.src_uri).parent
    source = ROOT.joinpath(*folder.parts[1:]) if folder.parts[:1] == (COPIES,) else DOCS / folder
    return LINK_TARGET.sub(
        lambda link: os.path.relpath(site_path((source / link[0]).resolve()), folder), markdown
    )


def site_path(file):
    """Return where a file of the repository is among the site's sources."""
    if file.is_relative_to(DOCS):
        return file.relative_to(DOCS).as_posix()
    return f"{COPIES}/{file.relative_to(ROOT).as_posix().removesuffix('.md')}.md"
