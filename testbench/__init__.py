"""Three made-up portals that can be redesigned at will, and a scorer for tools that read them."""

from driftkit_testbench.bench import Bench
from driftkit_testbench.canaries import CANARIES
from driftkit_testbench.login import Login
from driftkit_testbench.model import BenchError
from driftkit_testbench.mutations import MUTATIONS, DoesNotApply
from driftkit_testbench.site import Site
from driftkit_testbench.web import Request

__all__ = ["CANARIES", "MUTATIONS", "Bench", "BenchError", "DoesNotApply", "Login", "Request", "Site"]
