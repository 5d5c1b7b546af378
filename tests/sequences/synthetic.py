"""Small logs and genomes with known contents."""

import random


def orders(n=2400, refunds=50, seed=0):
    """`confirm` comes twice in each, so only after `pay, confirm` is `ship` usual."""
    rng, logs = random.Random(seed), []
    for i in range(n):
        files = ["open", "read", "close"] * rng.randint(1, 3)
        last = "refund" if i < refunds else "ship"
        logs.append(["login", *files, "address", "confirm", "pay", "confirm", last, "logout"])
    rng.shuffle(logs)
    return logs


def bases(n, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=n))


def chain(n, order, seed):
    """DNA in which each base depends on the `order` before it."""
    rng, weights, made = random.Random(seed), {}, "A" * order
    letters = list(made)
    for _ in range(n):
        state = "".join(letters[len(letters) - order :])
        if state not in weights:
            weights[state] = [rng.uniform(1, 4) for _ in "ACGT"]
        letters += rng.choices("ACGT", weights[state])
    return "".join(letters)


def with_word(genome, word, times, seed=0):
    letters, rng = list(genome), random.Random(seed)
    for start in rng.sample(range(0, len(genome) - len(word), 2 * len(word)), times):
        letters[start : start + len(word)] = word
    return "".join(letters)


def changed(genome, positions):
    letters = list(genome)
    for position in positions:
        letters[position - 1] = "CGTA"["ACGT".index(letters[position - 1])]
    return "".join(letters)


def relatives(n=24, length=3000, seed=0):
    """Copies of one genome, each with one to three changes of its own, and a clade of six."""
    genome = bases(length, seed)
    own = (range(100 * i + 1, 100 * i + 2 + i % 3) for i in range(n))
    return [changed(genome, [*some, *[2950, 2960] * (i < 6)]) for i, some in enumerate(own)]


def fasta(strings, width=60):
    records = (
        f">r{i} sample {i}\n"
        + "".join(one[j : j + width] + "\n" for j in range(0, len(one), width))
        for i, one in enumerate(strings, 1)
    )
    return "".join(records)


def sites(n=600, seed=0):
    """A table of DNA. Donors have GT at 11, but for rows 1 and 4; row 7 has an N there."""
    rows = []
    for i in range(n):
        dna = bases(30, seed * n + i)
        if i % 3 == 0:
            dna = dna[:10] + {0: "GC", 3: "AT", 6: "GN"}.get(i, "GT") + dna[12:]
        rows.append({"site": "donor" if i % 3 == 0 else "other", "dna": dna})
    return rows
