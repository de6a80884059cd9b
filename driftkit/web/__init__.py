"""The review app: pages and a JSON API over the queue, the heal log, the tables and the sources' YAML."""

from driftkit.web.export import export_heal
from driftkit.web.server import ReviewServer

__all__ = ["ReviewServer", "export_heal"]
