"""Write the synthetic example files beside this script. The same seed gives the same files."""

import csv
import random
from datetime import date, datetime, timedelta
from pathlib import Path


def clinic(rng):
    """Visits: two made-up medicines clash, a third gives a few a rash, and one age is mistyped."""
    yield ["visit", "age", "ward", "diagnosis", "first_drug", "second_drug", "outcome"]
    drugs = {"infection": "amoxine", "arthritis": "naprofen", "arrhythmia": "warfadin"}
    for visit in range(1, 3001):
        diagnosis = rng.choice(list(drugs))
        first = drugs[diagnosis] if rng.random() < 0.85 else rng.choice(["amoxine", "placebo"])
        second = rng.choices(["none", "vitamin", "aspirex"], [62, 30, 8])[0]
        age = round(rng.gauss(68, 9) if diagnosis != "infection" else rng.uniform(18, 80))
        ward = "cardiology" if diagnosis == "arrhythmia" else rng.choice(["general", "day clinic"])
        setback = rng.choice(["relapse", "nausea", "headache", "rash"])
        if first == "warfadin" and second == "aspirex" and rng.random() < 0.9:
            outcome = "bleeding"
        elif first == "amoxine":
            outcome = "rash" if rng.random() < 0.02 else "recovered"
        else:
            outcome = setback if rng.random() < 0.09 else "recovered"
        yield [
            f"V{visit:04}",
            540 if visit == 1207 else age,
            ward,
            diagnosis,
            first,
            second,
            outcome,
        ]


def shop(rng, invoices=3000, chocolate=0.16, sauce=0.6):
    """Invoice lines with habits, two rival brands, and a rare pair."""
    yield ["invoice", "product", "quantity", "amount"]
    prices = {
        "milk": 1.1, "apples": 2.4, "eggs": 2.9, "cheese": 4.5, "rice": 1.8, "soap": 2.2,
        "bananas": 1.5, "chocolate": 1.9, "onions": 0.9, "juice": 2.6,
    }  # fmt: skip
    shares = dict.fromkeys(prices, 0.16) | {"chocolate": chocolate}
    for invoice in range(1, invoices + 1):
        basket = {name: price for name, price in prices.items() if rng.random() < shares[name]}
        if rng.random() < 0.2:
            basket |= {"bread": 2.0, "butter" if rng.random() < 0.95 else "margarine": 2.5}
        if rng.random() < 0.12:
            basket |= {"pasta": 1.4} | ({"tomato sauce": 1.7} if rng.random() < sauce else {})
        if rng.random() < 0.25:
            basket[rng.choice(["north coffee", "south coffee"])] = 6.5
        if rng.random() < 0.004:
            basket |= {"watch": 120.0, "watch strap": 18.0}
        for product, price in basket.items():
            quantity = rng.choices([1, 2, 3], [8, 2, 1])[0]
            yield [f"INV{invoice:04}", product, quantity, f"{price * quantity:.2f}"]


def shop_december(rng):
    """The same shop later: more chocolate, and less tomato sauce with the pasta."""
    return shop(random.Random(rng.random()), 1500, chocolate=0.35, sauce=0.2)


def checkout(rng):
    """A web shop's events: a few refunds, an order that stops early, and a cart left open."""
    yield ["order", "step", "event"]
    for n in range(1, 601):
        carts = rng.choice([1, 1, 2, 3])
        events = ["login", *["open cart"] * carts, *["close cart"] * carts, "address", "confirm"]
        events += ["pay", "confirm", "refund" if n % 30 == 0 else "ship", "logout"]
        if n == 77:
            events = events[: events.index("pay") + 1]
        if n == 412:
            events.insert(1, "open cart")
        yield from ([f"B{n:03}", step, event] for step, event in enumerate(events, 1))


def plasmid(rng):
    """Random DNA that avoids GATC, as a genome does whose host cuts there."""
    yield [">synthetic"]
    bases = []
    while len(bases) < 14_000:
        bases.append(rng.choice("ACGT"))
        if bases[-4:] == list("GATC") and rng.random() < 0.9:
            bases.pop()
    yield from (["".join(bases[i : i + 70])] for i in range(0, len(bases), 70))


def cards(rng):
    """Purchases by cards with habits of their own, and one card's bad night."""
    yield ["card", "time", "amount", "city", "category"]
    cities = ["Leeds", "York", "Bath", "Hull", "Derby"]
    lines = [["C007", datetime(2025, 3, 14, 3, 12), "940.00", "Lisbon", "jewellery"]]
    for card in range(1, 41):
        home, usual = rng.choice(cities), rng.uniform(2.5, 4.5)
        for _ in range(60):
            time = datetime(2025, 1, 1, 8) + timedelta(rng.randrange(90), 60 * rng.randrange(780))
            amount = f"{rng.lognormvariate(usual, 0.4):.2f}"
            category = rng.choice(["groceries", "fuel", "restaurant", "clothes"])
            lines.append([f"C{card:03}", time, amount, home, category])
    yield from sorted(lines, key=lambda line: line[1])


def orders(rng):
    """Orders with a few of each fault: totals, dates, towns, weights and numbers used twice."""
    yield [
        *("order", "ordered", "shipped", "status", "postcode", "town"),
        *("quantity", "price", "total", "weight"),
    ]
    towns = ["Ashby", "Brill", "Corfe", "Diss", "Ely", "Frome", "Goole", "Hythe"]
    faults = rng.sample(range(10, 2001), 24)
    for n in range(1, 2001):
        area, status = rng.randrange(40), "cancelled" if rng.random() < 0.03 else "sent"
        ordered = date(2025, 1, 1) + timedelta(rng.randrange(365))
        days = -rng.randrange(3, 30) if n in faults[:5] else rng.randrange(8)
        quantity, price = rng.randrange(1, 10), round(rng.uniform(2, 80), 2)
        yield [
            f"A{5000 + n - (n in faults[5:7])}",
            ordered,
            "" if status == "cancelled" else ordered + timedelta(days),
            status,
            f"P{100 + area}",
            towns[(area // 5 + (n in faults[7:12])) % 8],
            quantity,
            f"{price:.2f}",
            f"{quantity * price * (10 if n in faults[12:] else 1):.2f}",
            -999 if rng.random() < 0.04 else round(rng.lognormvariate(1, 0.5), 1),
        ]


def deliveries(rng):
    """Parcels: weekends are quiet, a depot closes, another's fees rise, and a field goes blank."""
    yield ["sent", "depot", "courier", "fee"]
    for day in (date(2025, 1, 6) + timedelta(n) for n in range(182)):
        for _ in range(round(rng.gauss(24, 4) / (3 if day.weekday() >= 5 else 1))):
            depot, courier = rng.choice(["Hull", "Leeds", "York"]), rng.choice(["van", "bike"])
            is_dearer = depot == "York" and day >= date(2025, 4, 14)
            fee = rng.lognormvariate(2, 0.3) * (1.5 if is_dearer else 1)
            is_blank = rng.random() < (0.6 if day >= date(2025, 6, 2) else 0.01)
            if not (depot == "Leeds" and date(2025, 2, 3) <= day <= date(2025, 2, 19)):
                yield [day, depot, "" if is_blank else courier, f"{fee:.2f}"]


def expenses(rng):
    """Claims with bad cells: words, cents, lost dashes, misspelt towns, and a limit of 500."""
    yield ["claim", "town", "amount"]
    towns = ["Manchester", "Sheffield", "Bristol", "Cardiff"]
    slips = ["manchester", "Manchester ", "Manchster", "Mancehster", "manchester", "Shefield"]
    faults = rng.sample(range(10, 2001), 49)
    for n in range(1, 2001):
        amount = f"{rng.lognormvariate(5, 0.6):.2f}"
        if n in faults[:3]:
            amount = amount.replace(".", "")
        elif n in faults[3:7]:
            amount = "see receipt" if n != faults[3] else amount.replace(".", "..")
        elif n in faults[7:37]:
            amount = f"{rng.uniform(490, 500):.2f}"
        town = slips[faults.index(n) - 37] if n in faults[37:43] else rng.choice(towns)
        yield [f"EX{'' if n in faults[43:] else '-'}{n:05}", town, amount]


def bookings(rng):
    """Hotel stays: an agent's are often cancelled, prices rise, and a few totals are wrong."""
    yield [
        *("booked", "hotel", "channel", "guest_type", "payment"),
        *("nights", "price", "total", "cancelled"),
    ]
    faults = rng.sample(range(10, 3001), 6)
    for n in range(1, 3001):
        day = date(2025, 1, 6) + timedelta((n - 1) * 182 // 3000)
        hotel = rng.choice(["Harbour", "Park", "Station"])
        channel = rng.choices(["website", "phone", "agent"], [5, 3, 2])[0]
        guest = rng.choices(["leisure", "business"], [2, 1])[0]
        if guest == "business":
            payment = "voucher" if rng.random() < 0.025 else "invoice"
        else:
            payment = rng.choices(["card", "cash", "invoice", "voucher"], [55, 25, 18, 2])[0]
        nights = rng.randrange(1, 8)
        price = rng.randrange(80, 121) + (40 if day >= date(2025, 4, 14) else 0)
        total = nights * price * (10 if n in faults else 1)
        cancelled = "yes" if rng.random() < (0.45 if channel == "agent" else 0.1) else "no"
        yield [day, hotel, channel, guest, payment, nights, price, total, cancelled]


def sales(rng, days=range(42), cents=1):
    """Six weeks of a till's receipts, with quiet Sundays."""
    yield ["receipt", "sold", "shop", "payment", "quantity", "price", "total"]
    for day in days:
        opening = datetime(2025, 3, 3, 9) + timedelta(day)
        minutes = rng.sample(
            range(540), rng.randrange(15, 20) if day % 7 == 6 else rng.randrange(45, 56)
        )
        for n, minute in enumerate(sorted(minutes)):
            shop = rng.choices(["Ely", "Rye", "Wells"], [3, 2, 1])[0]
            payment = rng.choices(["card", "cash"], [3, 1])[0]
            quantity, price = (
                rng.randrange(1, 5),
                round(rng.lognormvariate(2.5, 0.5) * cents, 2 * (cents == 1)),
            )
            sold = opening + timedelta(minutes=minute)
            yield [
                f"R{day:02}{n:02}",
                f"{sold:%F %R}",
                shop,
                payment,
                quantity,
                price,
                round(quantity * price, 2),
            ]


def sales_monday(rng):
    """The day after them."""
    return sales(random.Random(rng.random()), [42])


def sales_tuesday(rng):
    """The next day, on which prices are in cents."""
    return sales(random.Random(rng.randrange(99)), [43], cents=100)


def server(rng):
    """A day's log: passwords are guessed, a disk fills, a timer stops and a backup skips a step."""
    entries = [(600 * n, "INFO timer: heartbeat") for n in range(144) if not 96 < n < 112]
    for n in range(500):
        took = rng.randrange(5, 90)
        entries.append((rng.randrange(86_400), f"INFO shop: saved order {1000 + n} in {took} ms"))
    for n in range(120):
        user, address = rng.choice(["ann", "bob", "cai"]), f"192.0.2.{rng.randrange(1, 30)}"
        ending = "WARN auth: Failed" if n % 12 == 0 else "INFO auth: Accepted"
        entries.append((rng.randrange(86_400), f"{ending} password for {user} from {address}"))
    for n in range(36):
        guess = f"WARN auth: Failed password for admin{n} from 203.0.113.9"
        entries.append((rng.randrange(86_400), guess))
    entries += [(50_590 + 3 * n, f"ERROR shop: no space left on /data/{n % 3}") for n in range(25)]
    for job in range(144):
        steps = ["started", "copied 12 files", "verified", "finished"]
        for n, step in enumerate(one for one in steps if (job, one) != (30, "verified")):
            entries.append((600 * job + 20 * n, f"INFO backup: job={job} {step}"))
    for second, text in sorted(entries):
        yield [f"{datetime(2025, 3, 4) + timedelta(seconds=second)} {text}"]


def write(folder):
    tables = cards, orders, deliveries, expenses, bookings, sales, sales_monday, sales_tuesday
    for make in (clinic, shop, shop_december, checkout, plasmid, server, *tables):
        suffix = {plasmid: "fa", server: "log"}.get(make, "csv")
        with (folder / f"{make.__name__}.{suffix}").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(make(random.Random(1)))


if __name__ == "__main__":
    write(Path(__file__).parent)
