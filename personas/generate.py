"""Writes synthetic-us-adults.csv: 300 invented profiles. No row describes a real person.

The shares are those of US adults in NORC's General Social Survey 2016, weighted, in per cent.
Income and politics follow education; age and gender are independent of the rest.
"""
import csv
import pathlib
import random

COUNT = 300
GENDER = {"female": 55, "male": 45}
AGE = {"18-24": 10, "25-34": 18, "35-44": 17, "45-54": 18, "55-64": 18, "65-74": 11, "75 or older": 8}
INCOMES = ["under $25,000", "$25,000 to $50,000", "$50,000 to $75,000", "$75,000 to $110,000",
           "$110,000 to $150,000", "over $150,000"]
POLITICS = ["liberal", "moderate", "conservative"]
EDUCATION = {  # share, then shares of INCOMES and of POLITICS
    "less than high school": (12, [48, 24, 12, 10, 3, 4], [26, 38, 36]),
    "high school": (52, [28, 25, 21, 15, 7, 5], [24, 44, 33]),
    "junior college": (7, [20, 17, 23, 24, 9, 7], [23, 41, 36]),
    "a bachelor's degree": (18, [8, 16, 17, 21, 18, 19], [36, 25, 39]),
    "a graduate degree": (10, [5, 11, 13, 19, 21, 31], [46, 25, 29]),
}
rng = random.Random(2016)


def deal(shares, count):
    """`count` values in random order, as near to `shares` as whole numbers allow."""
    quotas = {value: count * share / sum(shares.values()) for value, share in shares.items()}
    deck = [value for value, quota in quotas.items() for _ in range(int(quota))]
    deck += sorted(quotas, key=lambda value: -(quotas[value] % 1))[: count - len(deck)]
    rng.shuffle(deck)
    return deck


educations = deal({name: entry[0] for name, entry in EDUCATION.items()}, COUNT)
incomes = {name: deal(dict(zip(INCOMES, entry[1])), educations.count(name)) for name, entry in EDUCATION.items()}
politics = {name: deal(dict(zip(POLITICS, entry[2])), educations.count(name)) for name, entry in EDUCATION.items()}
with open(pathlib.Path(__file__).with_name("synthetic-us-adults.csv"), "w", newline="") as file:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(["id", "age", "gender", "education", "family_income", "political_outlook"])
    for number, (age, gender, education) in enumerate(zip(deal(AGE, COUNT), deal(GENDER, COUNT), educations), 1):
        table.writerow([f"synthetic-{number:03}", age, gender, education,
                        incomes[education].pop(), politics[education].pop()])
