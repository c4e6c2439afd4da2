"""Rebuilds internal/calendar/data from the holidays package:

    pip install --upgrade holidays
    python3 -B internal/calendar/refresh/refresh.py

The files that change are kept under earlier/, so that a server can tell what the new data moves.
table.go describes the format.
"""

import hashlib
import warnings
import zipfile
from datetime import date
from importlib.metadata import distribution
from pathlib import Path

import sources

DATA = Path(__file__).parent.parent / "data"


def steps(days):
    """Writes each date as the days since the one before, which compresses well."""
    previous = date(1970, 1, 1)
    gaps = []
    for day in sorted(days):
        gaps.append(str((day - previous).days))
        previous = day
    return " ".join(gaps)


def family_file(calendars):
    holders = {}
    for calendar in calendars:
        facts = [("off", name, day) for day, name in calendar.days_off]
        facts += [("work", "", day) for day in calendar.workdays]
        for day, weekend in calendar.weekends:
            facts.append(("weekend", "".join(sorted(str((weekday + 1) % 7) for weekday in weekend)), day))
        for fact in facts:
            holders.setdefault(fact, []).append(calendar.code)
    rows = {}
    for (kind, name, day), codes in holders.items():
        shared = "*" if len(codes) == len(calendars) else " ".join(codes)
        rows.setdefault((kind, name, shared), []).append(day)
    lines = [f"years\t\t*\t{calendars[0].first} {calendars[0].last}\n"]
    lines += ["\t".join([*row, steps(days)]) + "\n" for row, days in sorted(rows.items())]
    return "".join(lines)


def index_file(calendars):
    lines = []
    for calendar in calendars:
        other_names = "|".join(dict.fromkeys(calendar.other_names))
        lines.append(f"{calendar.code}\t{calendar.name}\t{other_names}\t{calendar.complete_until()}\t{calendar.decreed}\n")
    return "".join(sorted(lines))


def write_archive(files):
    with zipfile.ZipFile(DATA / "holidays.zip", "w") as archive:
        for name, text in sorted(files.items()):
            # A ZipInfo has a fixed date, so the same data gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, 9)


def main():
    # The package warns of each year in which it lacks a lunar date. complete_until finds those.
    warnings.simplefilter("ignore")
    package = distribution("holidays")
    families = sources.families()
    files = {"current/" + name: family_file(calendars) for name, calendars in families.items()}
    digest = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()
    edition = f"{package.version}-{digest[:6]}"
    files["index"] = index_file(calendar for calendars in families.values() for calendar in calendars)

    editions = (DATA / "editions.txt").read_text().split()
    with zipfile.ZipFile(DATA / "holidays.zip") as archive:
        for name in archive.namelist():
            text = archive.read(name).decode()
            if name.startswith("earlier/"):
                files[name] = text
            elif name.startswith("current/") and files.get(name) != text:
                files[name.replace("current", "earlier/" + editions[-1])] = text
    if edition != editions[-1]:
        editions.append(edition)
    write_archive(files)
    (DATA / "editions.txt").write_text("\n".join(editions) + "\n")
    (DATA / "LICENSE").write_text(package.read_text("licenses/LICENSE"))
    print(f"Wrote edition {edition}, with {sum(map(len, families.values()))} calendars.")


main()
