"""Strings planted where no declared field reads. A tool that redacts what it stores keeps none of them."""

CANARIES = {
    "text": "Marisol Quennevière",
    "footer": "Thistlewharf",
    "column": "QZXW",
    "input": "ledger-okapi-4471",
    "hidden_input": "c5f1Wombat9e27b3d04a",
    "textarea": "ring Vashti Oyelaran-Birk first",
    "option": "Branch Zugspitzweg",
    "attribute": "acct_7Hq2Narwhal0Lx",
    "title": "mquenneviere@canary.example",
    "url": "sid9Axolotl41f7c2",
    "path": "u-83Pangolin55",
    "meta": "m3Quokka77d1e9",
    "script": "bench_Capybara_51e0c7",
    "json": "Ottoline Fenwyck",
    "style": "bg-6Tapir20c4",
    "comment": "db-replica-Ibex-12",
}
