"""Reads each of Belfry's built-in calendars from the holidays package."""

import inspect
import re
from dataclasses import dataclass
from datetime import date, timedelta

import holidays
import holidays.countries
from holidays.registry import COUNTRIES

import choices

FIRST_YEAR = 2000
LAST_YEAR = 2099
SATURDAY, SUNDAY = 5, 6
HALF_DAY = re.compile(r"\((from \d|afternoon|half)", re.IGNORECASE)


@dataclass
class Calendar:
    code: str
    name: str
    other_names: list
    first: int
    last: int
    # Sets of (date, name), of dates, and of (date from which it holds, weekdays).
    days_off: set
    workdays: set
    weekends: set
    # The last year whose decree is known, or 0 where there are none.
    decreed: int = 0

    def complete_until(self):
        """The year after which a regular holiday drops out, as its dates are not known further."""
        years = {}
        for day, name in self.days_off:
            years.setdefault(name.replace(" (estimated)", ""), set()).add(day.year)
        ends = [self.last]
        for found in years.values():
            end = max(found)
            regular = len(found & set(range(end - 7, end + 1))) >= 5
            if regular and date.today().year + 1 < end < self.last - 10:
                ends.append(end)
        return min(ends)


def read(source, code, name, other_names=(), **options):
    first = max(FIRST_YEAR, source.start_year)
    last = min(LAST_YEAR, source.end_year)
    language = source.default_language
    if not (language or "").startswith("en"):
        language = "en_US"
    # Saudi Arabia's are not marked by default, though they too wait for the moon to be sighted.
    if "islamic_show_estimated" in inspect.signature(source.__init__).parameters:
        options["islamic_show_estimated"] = True
    table = source(years=range(first, last + 1), expand=False, language=language, **options)
    days_off = {
        (day, title)
        for day in table
        for title in table.get_list(day)
        if first <= day.year <= last and not HALF_DAY.search(title)
    }
    workdays = {day for day in table.weekend_workdays if first <= day.year <= last}
    other_names = [*other_names, *filter(None, choices.OTHER_NAMES.get(code, "").split(","))]
    return Calendar(code, name, other_names, first, last, days_off, workdays, weekends(table, code, first, last))


def weekends(table, code, first, last):
    day = date(first, 1, 1)
    fixed = choices.WEEKENDS.get(code.split("-")[0])
    if fixed or type(table)._get_weekend is holidays.HolidayBase._get_weekend:
        return {(day, frozenset(fixed or table.weekend))}
    changes = []
    while day.year <= last:
        weekend = frozenset(table._get_weekend(day))
        if not changes or changes[-1][1] != weekend:
            changes.append((day, weekend))
        day += timedelta(days=1)
    return set(changes)


def last_decree(source):
    """The last year for which the package lists days one by one, or cites a decree."""
    table = source()
    lists = [getattr(table, name) for name in dir(table) if name.startswith("special_")]
    years = [year for listed in lists if isinstance(listed, dict) for year in listed]
    years += map(int, re.findall(r"\[(20\d\d)\]", source.__doc__))
    return max(year for year in years if year <= date.today().year + 1)


def region_name(code, subdivision, aliases):
    full_names = [alias for alias in aliases if not alias.isupper()]
    return choices.NAMES.get(code) or (full_names or [subdivision])[0]


def country(source, alpha2, alpha3):
    """Yields a country's calendar, then those of its regions and its banks."""
    code = alpha2.lower()
    title = re.match(r"(?:The )?(.*?) holidays", source.__doc__.strip(), re.IGNORECASE).group(1)
    title = title.removesuffix(" (the)").removesuffix(" of America")
    options = choices.OPTIONS.get(code, {})
    whole = read(source, code, choices.NAMES.get(code, title), [title, alpha3], **options)
    yield whole
    for subdivision in source.subdivisions:
        region = code + "-" + subdivision.lower().replace(" ", "-").replace("ã", "a")
        aliases = [alias for alias, target in source.subdivisions_aliases.items() if target == subdivision]
        name = region_name(region, subdivision, aliases)
        other_names = [name, *(alias for alias in aliases if not alias.isupper())]
        yield read(source, region, f"{title}: {name}", other_names, subdiv=subdivision)
    if "bank" in source.supported_categories:
        with_banks = options | {"categories": (*options.get("categories", ("public",)), "bank")}
        banks = read(source, code + "-banks", title + ": banks", [], **with_banks)
        if coming_days(banks) != coming_days(whole):
            yield banks
    if code == "us":
        yield federal_reserve(source)
    if code == "ch":
        # Payments are cleared on Zürich's days.
        yield read(source, "ch-banks", title + ": banks", ["SIC", "Swiss banks"], subdiv="ZH")


def coming_days(calendar):
    return {day for day, _ in calendar.days_off if day.year >= date.today().year and day.weekday() < SATURDAY}


def federal_reserve(source):
    """A holiday on a Sunday closes the Monday, but one on a Saturday closes no other day."""
    banks = read(source, "us-banks", "United States: banks (Federal Reserve)", observed=False)
    for day, name in list(banks.days_off):
        if day.weekday() == SUNDAY:
            banks.days_off.add((day + timedelta(days=1), name + " (observed)"))
    return banks


def observe_until_decreed(russia):
    """Russia's labour code moves a holiday off a weekend, except in January, unless a decree says otherwise."""
    for day, name in list(russia.days_off):
        if day.year > russia.decreed and day.month > 1 and day.weekday() >= SATURDAY:
            russia.days_off.add((day + timedelta(days=7 - day.weekday()), name + " (observed, estimated)"))


def add_shared_days(whole, *regions):
    """The package leaves it to each Australian state to observe a holiday. A day that all do is the country's."""
    shared = set.intersection(*({day for day, _ in region.days_off} for region in regions))
    shared -= {day for day, _ in whole.days_off}
    whole.days_off |= {(day, name) for day, name in regions[0].days_off if day in shared}


def families():
    """Returns, by file, the calendars that share one: those whose codes begin alike."""
    found = {}
    for class_name, alpha2, alpha3, *_ in COUNTRIES.values():
        source = getattr(holidays.countries, class_name)
        for calendar in country(source, alpha2, alpha3):
            if alpha2.lower() in choices.DECREED:
                calendar.decreed = last_decree(source)
            if calendar.code == "ru":
                observe_until_decreed(calendar)
            found.setdefault(alpha2.lower(), []).append(calendar)
    add_shared_days(*found["au"])
    for code, (market, name, other_names) in choices.MARKETS.items():
        source = type(holidays.financial_holidays(market))
        found.setdefault(code.split("-")[0], []).append(read(source, code, name, other_names))
    return found
