"""A tool shop's new arrivals: cards that lead to product pages with JSON-LD, unlabelled values and lists."""

from datetime import date, timedelta
from random import Random

from driftkit_testbench.canaries import CANARIES
from driftkit_testbench.design import Design, Formats
from driftkit_testbench.model import Attribute, Portal, Record, Table, attributes, money

MAKERS = ("Alderwick", "Brask & Holm", "Corvane", "Dunmarrow", "Ferrolux", "Kestwick")
GRADES = ("Compact", "Heavy-duty", "Precision", "Folding", "Cordless", "Workshop", "Low-angle")
TOOLS = ("block plane", "bench vice", "mitre saw", "chisel set", "pillar drill", "torque wrench", "router", "sander")
FEATURES = (
    *("Hardened steel body", "Soft two-part grip", "Tool-free adjustment", "Carry case included"),
    *("Dust extraction port", "Five-year guarantee", "Left- or right-handed use", "Metric and imperial scales"),
)
USES = ("joinery", "site work", "restoration", "model making", "boat building", "cabinet making")
FINISHES = ("Graphite", "Racing green", "Signal red", "Brass", "Slate", "Ivory")

ATTRIBUTES = attributes(
    Attribute("sku", "text", ("SKU", "Item code", "Part no."), "Artikelnummer", "Référence"),
    Attribute("name", "text", ("Product", "Item", "Model"), "Artikel", "Produit"),
    Attribute("brand", "text", ("Brand", "Made by", "Maker"), "Marke", "Marque", "importer"),
    Attribute("importer", "text", ("Distributor", "Supplied by"), "Vertrieb", "Distributeur"),
    Attribute("bin", "text", ("Warehouse bin", "Location"), "Lagerplatz", "Emplacement"),
    Attribute("price", "money", ("Price", "You pay", "Now"), "Preis", "Prix", "trade_price"),
    Attribute("trade_price", "money", ("Trade price", "Members"), "Händlerpreis", "Prix pro"),
    Attribute("rrp", "money", ("RRP", "List price", "Recommended"), "UVP", "Prix conseillé", "rival_price"),
    Attribute("rival_price", "money", ("Elsewhere", "High-street price"), "Anderswo", "Ailleurs"),
    Attribute("stock", "status", ("Availability", "Stock", "Supply"), "Verfügbarkeit", "Disponibilité"),
    Attribute("added_on", "date", ("Added", "Listed since", "First sold"), "Gelistet seit", "Ajouté le", "made_on"),
    Attribute("made_on", "date", ("Manufactured", "Batch date"), "Hergestellt", "Fabriqué le"),
    Attribute("grams", "integer", ("Weight (g)", "Mass in grams"), "Gewicht (g)", "Poids (g)", "packed_grams"),
    Attribute("packed_grams", "integer", ("Packed weight (g)", "Parcel (g)"), "Versandgewicht (g)", "Colis (g)"),
    Attribute("summary", "text", ("Description", "About this item"), "Beschreibung", "Présentation"),
    Attribute("features", "list", ("Features", "Highlights", "Why buy it"), "Merkmale", "Points forts"),
    Attribute("finishes", "list", ("Finishes", "Colours", "Comes in"), "Farben", "Coloris"),
)


def make(dice: Random, serial: int, added_on: date, age: int) -> Record:
    """Some products go on sale for a few days, and some sell out."""
    rrp = int(12 + dice.lognormvariate(4.4, 0.8)) + 0.99
    usual = rrp * dice.uniform(0.78, 0.97)
    sale_from, sells_out_after = dice.randint(1, 40), dice.randint(4, 60)
    price = usual * (0.85 if sale_from <= age < sale_from + 5 else 1)
    grade, tool, grams = dice.choice(GRADES), dice.choice(TOOLS), dice.randint(180, 7400)
    left = sells_out_after - age
    return {
        "sku": f"{tool[:2].upper()}-{serial:05}",
        "name": f"{grade} {tool} {dice.choice('KMTX')}{dice.randint(10, 990)}",
        "brand": dice.choice(MAKERS),
        "importer": dice.choice(MAKERS),
        "bin": f"{CANARIES['column']} {dice.randint(1, 60)}",
        "price": money(price),
        "trade_price": money(price * dice.uniform(0.88, 0.97)),
        "rrp": money(rrp),
        "rival_price": money(int(rrp * dice.uniform(1.0, 1.12)) + 1.99),
        "stock": "Sold out" if left <= 0 else "Low stock" if left <= 4 else "In stock",
        "added_on": added_on,
        "made_on": added_on - timedelta(dice.randint(2, 12)),
        "grams": grams,
        "packed_grams": grams + dice.randint(40, 400),
        "summary": f"A {grade.lower()} {tool} for {' and '.join(dice.sample(USES, 2))}, "
        f"tested over {dice.randint(2, 90) * 100} cycles before it leaves the works.",
        "features": tuple(dice.sample(FEATURES, dice.randint(2, 5))),
        "finishes": tuple(dice.sample(FINISHES, dice.randint(1, 3))),
    }


BRITISH = Formats("{d} {mon} {y}", currency="£")

CATALOGUE = Portal(
    name="catalogue",
    brand="Tenon & Tack",
    heading="New arrivals",
    menu=("Hand tools", "Machines", "Offers"),
    hue=22,
    make=make,
    dated_by="added_on",
    keeps_old_pages=False,
    window=10,
    page_size=12,
    listing=Table(
        "listings",
        ATTRIBUTES,
        ("sku", "link", "name", "price", "rrp", "stock"),
        (("price", "rrp"),),
        Design(
            "cards",
            (
                ATTRIBUTES["name"].column("title"),
                ATTRIBUTES["price"].column("hero"),
                *(ATTRIBUTES[name].column() for name in ("rrp", "sku", "stock")),
            ),
            BRITISH,
        ),
    ),
    detail=Table(
        "products",
        ATTRIBUTES,
        ("sku", "name", "brand", "price", "rrp", "added_on", "grams", "summary", "features", "finishes"),
        (("price", "rrp"), ("features", "finishes")),
        Design(
            "pairs",
            (
                ATTRIBUTES["name"].column("title"),
                *(ATTRIBUTES[name].column("hero") for name in ("price", "summary")),
                *(ATTRIBUTES[name].column() for name in ("sku", "brand", "rrp", "stock", "added_on", "grams", "bin")),
                *(ATTRIBUTES[name].column("section") for name in ("features", "finishes")),
            ),
            BRITISH,
            structured="json-ld",
        ),
    ),
)
