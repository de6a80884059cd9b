"""A supplier's billing portal: an ARIA grid of divs in German number and date formats, with a PDF for each invoice."""

from datetime import date, timedelta
from random import Random

from driftkit_testbench.canaries import CANARIES
from driftkit_testbench.design import Design, Formats
from driftkit_testbench.model import Attribute, Portal, Record, Table, attributes, money

SITES = (
    "Århus depot",
    "Bremen works",
    "Graz plant",
    "Liège yard",
    "Łódź hub",
    "Malmö store",
    "Porto quay",
    "Turin lab",
)

ATTRIBUTES = attributes(
    Attribute("invoice_no", "text", ("Invoice", "Document", "Our ref."), "Rechnung", "Facture"),
    Attribute("site", "text", ("Delivered to", "Destination", "Ship-to"), "Lieferort", "Livré à", "origin"),
    Attribute("origin", "text", ("Shipped from", "Dispatch point"), "Versandort", "Expédié de"),
    Attribute("cost_centre", "text", ("Cost centre", "Account"), "Kostenstelle", "Centre de coût"),
    Attribute("issued_on", "date", ("Issued", "Document date", "Raised"), "Ausgestellt", "Émise le", "ordered_on"),
    Attribute("ordered_on", "date", ("Ordered", "PO date"), "Bestellt", "Commandé le"),
    Attribute("due_on", "date", ("Due", "Pay by", "Deadline"), "Fällig", "Échéance", "discount_until"),
    Attribute("discount_until", "date", ("Discount until", "Early payment"), "Skonto bis", "Escompte jusqu'au"),
    Attribute("pallets", "integer", ("Pallets", "Load units", "Qty"), "Paletten", "Palettes"),
    Attribute("net", "money", ("Net", "Before tax", "Subtotal"), "Netto", "Montant HT", "quoted"),
    Attribute("quoted", "money", ("Quoted", "Order value"), "Angebot", "Devis"),
    Attribute("vat", "money", ("VAT", "Tax", "Sales tax"), "USt.", "TVA", "freight"),
    Attribute("freight", "money", ("Freight", "Carriage"), "Fracht", "Port"),
    Attribute("gross", "money", ("Gross", "Invoice total", "Incl. tax"), "Brutto", "Montant TTC", "discounted"),
    Attribute("discounted", "money", ("With discount", "If paid early"), "Mit Skonto", "Après escompte"),
    Attribute("paid_on", "date", ("Paid on", "Cleared", "Funds received"), "Bezahlt am", "Réglée le"),
    Attribute("state", "status", ("State", "Standing", "Payment"), "Zahlstatus", "Statut"),
)


def make(dice: Random, serial: int, issued_on: date, age: int) -> Record:
    """An invoice is paid within two weeks or so, and now and then corrected a few days after it was issued."""
    pallets = dice.randint(1, 24)
    first_net = pallets * dice.uniform(60, 420)
    corrected_after = dice.randint(2, 12) if dice.random() < 0.08 else None
    net = money(first_net * (0.95 if corrected_after and age >= corrected_after else 1))
    vat = money(net * dice.choice((19, 19, 19, 7)) / 100)
    paid_after, terms = dice.randint(3, 18), dice.choice((14, 30, 30, 45))
    paid = age >= paid_after
    return {
        "invoice_no": f"RE-{issued_on.year}-{serial:05}",
        "site": dice.choice(SITES),
        "origin": dice.choice(SITES),
        "cost_centre": f"{CANARIES['column']}/{dice.randint(10, 99)}",
        "issued_on": issued_on,
        "ordered_on": issued_on - timedelta(dice.randint(1, 6)),
        "due_on": issued_on + timedelta(terms),
        "discount_until": issued_on + timedelta(terms - dice.randint(3, 7)),
        "pallets": pallets,
        "net": net,
        "quoted": money(first_net * dice.uniform(0.9, 1.06)),
        "vat": vat,
        "freight": money(first_net * dice.uniform(0.06, 0.2)),
        "gross": net + vat,
        "discounted": money((net + vat) * 98 / 100),
        "paid_on": issued_on + timedelta(paid_after) if paid else None,
        "state": "Settled" if paid else "Overdue" if age > terms else "Open",
    }


DECLARED = ("invoice_no", "site", "issued_on", "due_on", "pallets", "net", "vat", "gross", "paid_on", "state")

INVOICES = Portal(
    name="invoices",
    brand="Nordkant Supply",
    heading="Invoices",
    menu=("Orders", "Deliveries", "Statements"),
    hue=160,
    make=make,
    dated_by="issued_on",
    page_size=25,
    listing=Table(
        "invoices",
        ATTRIBUTES,
        DECLARED,
        (("net", "gross"), ("issued_on", "due_on"), ("net", "vat")),
        Design(
            "grid",
            (
                ATTRIBUTES["invoice_no"].column("title"),
                *(ATTRIBUTES[name].column() for name in ("cost_centre", *DECLARED[1:])),
            ),
            Formats("{d:02}.{m:02}.{y}", ".", ",", "{amount}\u00a0{currency}", "€"),
        ),
    ),
)
