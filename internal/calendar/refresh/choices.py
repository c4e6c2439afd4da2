"""What Belfry takes from the holidays package, where that is not the package's default.

A plain code closes the days that are public holidays by law. A code that ends in -banks also
closes the days on which banks do. Half days are business days.
"""

# Options of a country that differ from the package's defaults.
OPTIONS = {
    # The default is the days that all four nations share, which no employer goes by.
    "gb": {"subdiv": "ENG"},
    # Likewise for the provinces. These are the federal holidays.
    "ca": {"categories": ("public", "government")},
    # The general holidays, which offices and banks keep. The default is the statutory minimum.
    "hk": {"categories": ("optional",)},
    # The three eves count as holidays in the laws on leave and on payments.
    "se": {"categories": ("public", "de_facto"), "include_sundays": False},
}

# Weekends, from Monday as 0, where offices and banks keep another than the package has.
WEEKENDS = {"hk": {5, 6}, "ly": {4, 5}, "ps": {4, 5}, "ve": {5, 6}}

# Countries whose government moves or adds days off by a decree for each year.
DECREED = "ar az by cn es hu kg kz mm ph ru th tw uz vn".split()

# Markets by their code in Belfry: the package's code, the name, and other names.
MARKETS = {
    "nyse": ("XNYS", "New York Stock Exchange", ["XNYS", "Nasdaq", "Wall Street"]),
    "ecb": ("XECB", "Eurozone (TARGET)", ["European Central Bank", "TARGET", "TARGET2", "SEPA", "Eurozone"]),
    "br-banks": ("BVMF", "Brazil: banks and B3", ["BVMF", "B3", "Brazil banks", "Brazilian banks"]),
    "xbom": ("XBOM", "Bombay Stock Exchange", ["BSE"]),
    "xnse": ("XNSE", "National Stock Exchange of India", ["NSE"]),
    "xetr": ("XETR", "Frankfurt Stock Exchange (Xetra)", ["Xetra", "XFRA"]),
    "xjpx": ("XJPX", "Japan Exchange", ["JPX", "Tokyo Stock Exchange"]),
    "ifeu": ("IFEU", "ICE Futures Europe", []),
}

# Names that say more than the package's, or say it in English.
NAMES = {
    "gb": "United Kingdom (England and Wales)",
    "ca": "Canada (federal)",
    "bd": "Bangladesh (without lunar holidays)",
    "au-act": "Capital Territory", "ch-fr": "Fribourg", "ch-sg": "St. Gallen",
    "de-by": "Bavaria", "de-he": "Hesse", "de-ni": "Lower Saxony", "de-nw": "North Rhine-Westphalia",
    "de-rp": "Rhineland-Palatinate", "de-sn": "Saxony", "de-st": "Saxony-Anhalt", "de-th": "Thuringia",
    "ch-ge": "Geneva", "ch-gr": "Grisons", "ch-lu": "Lucerne",
    "es-an": "Andalusia", "es-ct": "Catalonia", "es-pv": "Basque Country", "es-ib": "Balearic Islands",
    "es-cn": "Canary Islands", "es-nc": "Navarre",
}

# Further words by which people ask for a calendar.
OTHER_NAMES = {
    "gb": "UK,Britain,Great Britain,British,England and Wales", "gb-eng": "English", "gb-sct": "Scottish", "gb-wls": "Welsh",
    "gb-nir": "Northern Irish", "us": "America,American,US federal,United States of America",
    "us-banks": "US bank,US banking,Federal Reserve,Fed,Fedwire,ACH", "ae": "UAE,Emirates", "ar": "Argentinian,Argentine",
    "at": "Austrian,Österreich", "au": "Australian", "be": "Belgian", "br": "Brazilian,Brasil", "ca": "Canadian",
    "ch": "Swiss,Schweiz,Suisse", "ci": "Ivory Coast,Côte d'Ivoire", "cn": "Chinese", "cz": "Czech,Czech Republic", "de": "German,Deutschland",
    "dk": "Danish", "es": "Spanish,España", "fi": "Finnish", "fr": "French", "gr": "Greek", "hu": "Hungarian",
    "ie": "Irish", "il": "Israeli", "in": "Indian", "it": "Italian,Italia", "jp": "Japanese", "kr": "Korea,Korean",
    "mx": "Mexican", "nl": "Dutch,Holland,The Netherlands", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese",
    "ru": "Russian", "sa": "Saudi", "se": "Swedish", "tr": "Turkish,Türkiye", "za": "South African",
}
