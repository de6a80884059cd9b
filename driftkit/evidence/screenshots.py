"""Pictures of snapshots. They are taken when first looked at, so that no build waits for a browser."""

from driftkit.evidence.archive import Archive
from driftkit.evidence.view import INK
from driftkit.spec import Project

_NO_INK = INK.replace(">", ' style="opacity:0!important">')  # outranks any style sheet


def screenshot(project: Project, archive: Archive, run_id: str, markup: str) -> bytes | None:
    """A PNG of what `outlined` gave. None if there is no browser, or if anything shows through a mask. It blocks."""
    from driftkit.fetch import browser

    if (png := archive.screenshot(run_id, markup)) is None:
        try:
            shot, control = browser.screenshot([markup, markup.replace(INK, _NO_INK)], project.settings.browser)
        except browser.NoBrowser:
            return None
        # The masks hold only if every pixel is as it would be with the text under them not drawn at all.
        png = shot.png if shot.png == control.png else b""
        archive.save_screenshot(run_id, markup, png)
    return png or None
