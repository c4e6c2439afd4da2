"""Writes seeded random rules with python-dateutil's answers: python3 generate.py 500 > dateutil.jsonl"""
import itertools
import json
import random
import signal
import sys
from datetime import datetime, timedelta

from dateutil.rrule import rrulestr

DAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
FREQUENCIES = ["SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "MONTHLY", "YEARLY", "YEARLY"]
# How far after the start, in days, a rule is also asked about.
REACH = {"SECONDLY": 0.1, "MINUTELY": 3, "HOURLY": 60, "DAILY": 900}
dice = random.Random(5545)


def some(values, most=3):
    return ",".join(str(value) for value in dice.sample(list(values), dice.randint(1, most)))


def signed(limit):
    return [n for n in range(-limit, limit + 1) if n]


def rule():
    freq = dice.choice(FREQUENCIES)
    parts = {}

    def maybe(chance, name, value):
        if dice.random() < chance:
            parts[name] = value

    maybe(0.25, "BYMONTH", some(range(1, 13), 6))
    if freq == "YEARLY":
        # dateutil miscounts the weeks of the year before, which shows in weeks 52 and 53.
        maybe(0.25, "BYWEEKNO", some([1, 1, 2, 20, 51, -1, -1, -2, -30]))
    if freq in ("YEARLY", "HOURLY"):
        maybe(0.15, "BYYEARDAY", some(signed(366), 9))
    if freq != "WEEKLY":
        maybe(0.25, "BYMONTHDAY", some(signed(31), 8))
    maybe(0.4, "BYDAY", some(DAYS, 5))
    if freq in ("MONTHLY", "YEARLY") and "BYWEEKNO" not in parts:
        limit = 50 if freq == "YEARLY" and "BYMONTH" not in parts else 4
        maybe(0.3, "BYDAY", some(f"{n}{day}" for n in signed(limit) for day in DAYS))
    maybe(0.3, "BYHOUR", some(range(24), 6))
    maybe(0.3, "BYMINUTE", some(range(60), 4))
    maybe(0.15, "BYSECOND", some(range(60)))
    if parts:
        maybe(0.3, "BYSETPOS", some(signed(4)))
    maybe(0.5, "INTERVAL", dice.choice([2, 2, 3, 4, 5, 7, 18, 90]))
    maybe(0.2, "COUNT", dice.randint(1, 12))
    maybe(0.3, "WKST", dice.choice(DAYS))
    return freq, ";".join([f"FREQ={freq}"] + [f"{name}={value}" for name, value in parts.items()])


def give_up(*_):
    raise TimeoutError


def first(times):
    return [t.isoformat() for t in itertools.islice(times, 4) if t.year <= 2199]


signal.signal(signal.SIGVTALRM, give_up)
written = 0
while written < int(sys.argv[1]):
    freq, text = rule()
    start = datetime(1997, 1, 1) + timedelta(seconds=dice.randrange(35 * 365 * 86400))
    later = start + timedelta(seconds=dice.randrange(int(REACH.get(freq, 4000) * 86400)))
    # dateutil searches for ever where a rule has no time, so those are left out.
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.03)
    try:
        times = rrulestr(text, dtstart=start)
        row = {"rule": text, "start": start.isoformat(), "first": first(times), "later": later.isoformat()}
        row["next"] = first(times.xafter(later, inc=True))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except (TimeoutError, ValueError):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        continue
    print(json.dumps(row, separators=(",", ":")))
    written += 1
