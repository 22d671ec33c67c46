"""Made-up notes that a build runs: to see the sizes of activations, and to check its result."""

from __future__ import annotations

from .tuning import Known

# Varied in language, register and length, because each wakes different channels.
CALIBRATION = (
    ("Backups: The database is dumped every night at 02:00.", "Runbook: We take one backup a week."),
    ("Garten: Die Tomaten stehen im Gewächshaus.", "Gießplan: Tomaten und Gurken brauchen täglich Wasser."),
    ("API limits: `POST /v2/jobs` accepts at most 50 MB.", "Uploads: Files up to 2 GB go to `/v2/jobs`."),
    ("Maria prefers tea and never drinks coffee.", "Maria trinkt jeden Morgen zwei Tassen Kaffee."),
    ("Releases: Tag `main`, then run `make dist` (see #412).", "CI: Tests run on Python 3.11 and 3.12."),
    ("The office closes at six.", "Nobody can get into the office after 18:00."),
    ("Reisekosten: Ab 4 Stunden Fahrt darf man 1. Klasse buchen.", "Travel: Always book second class."),
    ("Le chat dort dans la cuisine.", "El gato nunca entra en la cocina."),
    ("会议在星期一举行。", "Встреча перенесена на пятницу."),
    (
        "Use PostgreSQL for orders: We chose it over MongoDB because refunds need transactions, "
        "and the team already runs it; revisit this if writes exceed 5,000/s.",
        "Storage overview: Orders, carts and invoices live in one managed cluster in eu-west-1, "
        "with a read replica for reports [[Reporting]].",
    ),
    ("Code style: Do NOT use tabs -> 4 spaces, max_line_length=100", "Editor setup: Indent with tabs."),
    ("Rent: €1,150 a month, due on the 3rd.", "Budget 2024: The flat costs 1150 euros, heating included."),
    ("Allergies: Tom can't eat nuts.", "Birthday: Tom's favourite cake is lemon drizzle."),
    ("Auth: Tokens expire after 15 minutes", "Sessions: A token stays valid until the user logs out"),
)

# From the checkpoint in torch, unquantized.
STOCK_KNOWN = (
    Known("The shop opens at nine.", "The shop never opens before noon.", 1.810),
    Known("The shop opens at nine.", "The shop opens in the morning.", -5.122),
    Known("Der Server steht in Berlin.", "The server is located in Madrid.", 5.075),
    Known("Deploys: We ship on Tuesdays.", "Lunch: The canteen serves soup.", -2.499),
    Known("Logs are kept for 30 days.", "Logs are deleted after about a month.", -1.965),
    Known("Anna leitet das Team.", "Das Team hat sieben Mitglieder.", -8.084),
    Known("Cache: Redis holds the sessions.", "Login: Sessions are stored in signed cookies.", 0.108),
    Known("Bikes: Mine is red.", "Bikes: I ride to work when it is dry.", -4.730),
)

# The cosine between the two sides of each pair above, from the embedder's checkpoint in torch.
EMBEDDER_KNOWN = (0.9458, 0.9485, 0.9027, 0.7574, 0.9135, 0.8196, 0.8421, 0.832)
