"""An insurer's provider portal: a server-rendered table in US formats, with a page for each claim."""

from datetime import date, timedelta
from random import Random

from driftkit_testbench.canaries import CANARIES
from driftkit_testbench.design import Design
from driftkit_testbench.model import Attribute, Portal, Record, Table, attributes, money

GIVEN = ("Amara", "Bruno", "Céline", "Dmitri", "Esi", "Farid", "Greta", "Hiro", "Inés", "Jonas", "Keiko", "Luca")
FAMILY = (
    "Abara",
    "Brandvold",
    "Castellón",
    "D'Aubry",
    "Eklund",
    "Fairweather",
    "Grünig",
    "Haddow",
    "Iwasaki",
    "Joubert",
)
CODES = ("99213", "99214", "80053", "85025", "71046", "93000", "36415", "97110", "J1100", "G0439")
FINDINGS = ("Referral on file", "Itemised bill received", "Prior approval confirmed", "Records requested from clinic")
ACTIONS = ("priced at the network rate", "checked against the plan's limits", "sent for a second reading")

ATTRIBUTES = attributes(
    Attribute("claim_no", "text", ("Claim no", "Reference", "Case ID"), "Vorgang", "Dossier"),
    Attribute("patient", "text", ("Patient", "Insured party", "Member name"), "Versicherte Person", "Assuré", "doctor"),
    Attribute("doctor", "text", ("Physician", "Treated by"), "Arzt", "Médecin"),
    Attribute("member_id", "text", ("Member ID", "Policy"), "Mitgliedsnummer", "Nº d'adhérent"),
    Attribute("status", "status", ("Status", "Stage", "Progress"), "Stand", "État"),
    Attribute("filed_on", "date", ("Filed", "Date submitted", "Received"), "Eingereicht", "Déposé le", "service_on"),
    Attribute("service_on", "date", ("Service date", "Treated on"), "Behandelt am", "Date des soins"),
    Attribute("closed_on", "date", ("Closed", "Date resolved", "Decided"), "Abgeschlossen", "Clos le"),
    Attribute("billed", "money", ("Billed", "Total charges", "Claimed"), "Berechnet", "Facturé", "estimate"),
    Attribute("estimate", "money", ("Estimate", "Pre-authorised"), "Voranschlag", "Devis"),
    Attribute("allowed", "money", ("Allowed", "Eligible amount", "Covered"), "Anerkannt", "Admis", "schedule"),
    Attribute("schedule", "money", ("Fee schedule", "Benchmark"), "Gebührensatz", "Tarif"),
    Attribute("paid", "money", ("Paid", "Amount settled", "Remitted"), "Erstattet", "Remboursé", "reserve"),
    Attribute("reserve", "money", ("Reserve", "Set aside"), "Rückstellung", "Provision"),
    Attribute("codes", "list", ("Procedure codes", "Services rendered"), "Leistungen", "Actes"),
    Attribute("notes", "text", ("Adjuster's notes", "Remarks"), "Vermerke", "Observations"),
)


def make(dice: Random, serial: int, filed_on: date, age: int) -> Record:
    """A claim is priced within a day and decided within ten."""
    billed = round(40 + dice.lognormvariate(6.6, 0.8), 2)
    allowed = round(billed * dice.uniform(0.55, 0.92), 2)
    outcome, share = dice.choices((("Paid", 1.0), ("Paid", 0.8), ("Part paid", 0.5), ("Denied", 0.0)), (2, 5, 2, 1))[0]
    priced_after = dice.randint(0, 1)
    closed_after = priced_after + dice.choice((0, 0, 1, 1, 2, 3, 5, 8))
    priced, closed = age >= priced_after, age >= closed_after
    schedule, reserve = allowed * dice.uniform(0.85, 1.08), allowed * dice.uniform(0.55, 0.99)
    return {
        "claim_no": f"{dice.choice(('CL', 'MD', 'RX'))}{dice.randint(100, 999)}{serial:05}",
        "patient": f"{dice.choice(GIVEN)} {dice.choice(FAMILY)}",
        "doctor": f"{dice.choice(GIVEN)} {dice.choice(FAMILY)}",
        "member_id": f"{CANARIES['column']}-{dice.randint(1000, 9999)}",
        "status": outcome if closed else "In review" if priced else "Submitted",
        "filed_on": filed_on,
        "service_on": filed_on - timedelta(dice.randint(1, 9)),
        "closed_on": filed_on + timedelta(closed_after) if closed else None,
        "billed": money(billed),
        "estimate": money(billed * dice.uniform(0.93, 1.15)),
        "allowed": money(allowed) if priced else None,
        "schedule": money(schedule) if priced else None,
        "paid": money(allowed * share) if closed else None,
        "reserve": money(reserve) if closed else None,
        "codes": tuple(dice.sample(CODES, dice.randint(1, 4))),
        "notes": f"{dice.choice(FINDINGS)}; {dice.choice(ACTIONS)} in batch {dice.randint(100, 999)}.",
    }


LISTED = ("claim_no", "patient", "member_id", "status", "filed_on", "closed_on", "billed", "allowed", "paid")
DETAILED = ("claim_no", "patient", "doctor", "member_id", "status", "filed_on", "billed", "allowed", "paid")

CLAIMS = Portal(
    name="claims",
    brand="Harbourline Health",
    heading="Claims",
    menu=("Eligibility", "Remittances", "Messages"),
    hue=205,
    make=make,
    dated_by="filed_on",
    listing=Table(
        "claims",
        ATTRIBUTES,
        ("claim_no", "link", "patient", "status", "filed_on", "closed_on", "billed", "allowed", "paid"),
        (("billed", "paid"), ("allowed", "paid"), ("billed", "allowed"), ("filed_on", "closed_on")),
        Design("table", tuple(ATTRIBUTES[name].column("title" if name == "claim_no" else "facts") for name in LISTED)),
    ),
    detail=Table(
        "claim_details",
        ATTRIBUTES,
        ("claim_no", "doctor", "filed_on", "billed", "allowed", "codes", "notes"),
        (("billed", "allowed"),),
        Design(
            "terms",
            (
                *(ATTRIBUTES[name].column() for name in DETAILED),
                *(ATTRIBUTES[name].column("section") for name in ("codes", "notes")),
            ),
        ),
    ),
)
