"""One run of one table, from fetching to landing, and the builds that run many of them."""

from driftkit.pipeline.builder import Builder, build
from driftkit.pipeline.memory import Lesson, TableMemory
from driftkit.pipeline.offline import run_offline
from driftkit.pipeline.options import Options
from driftkit.pipeline.report import RunReport, RunResults

__all__ = ["Builder", "Lesson", "Options", "RunReport", "RunResults", "TableMemory", "build", "run_offline"]
