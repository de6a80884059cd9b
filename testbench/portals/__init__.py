"""The three portals, by name."""

from driftkit_testbench.portals.catalogue import CATALOGUE
from driftkit_testbench.portals.claims import CLAIMS
from driftkit_testbench.portals.invoices import INVOICES

PORTALS = {portal.name: portal for portal in (CLAIMS, INVOICES, CATALOGUE)}
