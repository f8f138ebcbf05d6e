"""Choice files of plain numbers, which every sampler reads alike, and our fit of one."""

import csv
import shutil

import support

R = ["Rscript", support.BENCHES / "peers.R", support.CACHE / "R"]
KEYS = ["respondent", "task", "alternative", "chosen"]


def read(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def effects_coded(path):
    """One of the `raw answers` files of Feng et al., with a constant for the none option."""
    rows, coded = read(path), []
    attributes = [name for name in rows[0] if name not in ["resp.id", "ques", "alt", "choice", "none", "adopters"]]
    levels = {name: sorted({row[name] for row in rows if row["none"] != "1"}) for name in attributes}
    for row in rows:
        if row["alt"] == "1":
            choice = row["choice"]
        is_none = row["none"] == "1"
        own = dict(zip(KEYS, [row["resp.id"], row["ques"], row["alt"], int(row["alt"] == choice)]))
        for name, (*others, last) in levels.items():
            for level in others:
                own[f"{name}_{level}"] = 0 if is_none else (row[name] == level) - (row[name] == last)
        coded.append(own | {"adopters": 0 if is_none else row["adopters"], "outside": int(is_none)})
    return coded


def fit(program, choices, settings):
    """The cost of `estimate` under bayesm's prior, and each population mean with its bulk ESS, R-hat and sd."""
    rows, study, out = read(choices), choices.with_suffix(".toml"), choices.with_suffix("")
    attributes = ", ".join(f"{{ name = '{name}', kind = 'numeric' }}" for name in rows[0] if name not in KEYS)
    tasks, alternatives = (len({row[key] for row in rows}) for key in ["task", "alternative"])
    study.write_text(
        f"populations = [{{ name = 'all', choices = '{choices.name}' }}]\n"
        f"experiment = {{ tasks = {tasks}, alternatives = {alternatives}, attributes = [{attributes}] }}\n"
        f"[estimate]\nprior = 'bayesm'\n{settings}\n"
    )
    cost = support.measure(program, "estimate", study, "--out", out, "--threads", 1)
    means = [row for row in read(out / "populations/all/parameters.csv") if row["parameter"] == "mean"]
    shutil.rmtree(out)
    return cost, [[float(row[name]) for name in ["mean", "ess_bulk", "rhat", "sd"]] for row in means]
