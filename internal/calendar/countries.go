package calendar

import (
	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/ar"
	"github.com/rickar/cal/v2/at"
	"github.com/rickar/cal/v2/au"
	"github.com/rickar/cal/v2/be"
	"github.com/rickar/cal/v2/bg"
	"github.com/rickar/cal/v2/bj"
	"github.com/rickar/cal/v2/br"
	"github.com/rickar/cal/v2/ca"
	"github.com/rickar/cal/v2/ch"
	"github.com/rickar/cal/v2/cy"
	"github.com/rickar/cal/v2/cz"
	"github.com/rickar/cal/v2/de"
	"github.com/rickar/cal/v2/dk"
	"github.com/rickar/cal/v2/ecb"
	"github.com/rickar/cal/v2/ee"
	"github.com/rickar/cal/v2/es"
	"github.com/rickar/cal/v2/fi"
	"github.com/rickar/cal/v2/fr"
	"github.com/rickar/cal/v2/gb"
	"github.com/rickar/cal/v2/gr"
	"github.com/rickar/cal/v2/hr"
	"github.com/rickar/cal/v2/hu"
	"github.com/rickar/cal/v2/id"
	"github.com/rickar/cal/v2/ie"
	"github.com/rickar/cal/v2/is"
	"github.com/rickar/cal/v2/it"
	"github.com/rickar/cal/v2/jp"
	"github.com/rickar/cal/v2/ke"
	"github.com/rickar/cal/v2/lt"
	"github.com/rickar/cal/v2/lu"
	"github.com/rickar/cal/v2/lv"
	"github.com/rickar/cal/v2/mt"
	"github.com/rickar/cal/v2/mw"
	"github.com/rickar/cal/v2/mx"
	"github.com/rickar/cal/v2/nc"
	"github.com/rickar/cal/v2/nl"
	"github.com/rickar/cal/v2/no"
	"github.com/rickar/cal/v2/nz"
	"github.com/rickar/cal/v2/pl"
	"github.com/rickar/cal/v2/pt"
	"github.com/rickar/cal/v2/ro"
	"github.com/rickar/cal/v2/rs"
	"github.com/rickar/cal/v2/ru"
	"github.com/rickar/cal/v2/se"
	"github.com/rickar/cal/v2/si"
	"github.com/rickar/cal/v2/sk"
	"github.com/rickar/cal/v2/th"
	"github.com/rickar/cal/v2/ua"
	"github.com/rickar/cal/v2/us"
	"github.com/rickar/cal/v2/za"
)

// A Country is a built-in list of public holidays: a country's, or one of its regions'.
type Country struct {
	Code, Name string
	holidays   []*cal.Holiday
}

// Countries lists the built-in calendars by name. The caller must not change it.
func Countries() []Country { return countries }

var countries = []Country{
	{"ar", "Argentina", ar.Holidays},
	{"au-act", "Australia: Capital Territory", au.HolidaysACT},
	{"au-nsw", "Australia: New South Wales", au.HolidaysNSW},
	{"au-nt", "Australia: Northern Territory", au.HolidaysNT},
	{"au-qld", "Australia: Queensland", au.HolidaysQLD},
	{"au-sa", "Australia: South Australia", au.HolidaysSA},
	{"au-tas", "Australia: Tasmania", au.HolidaysTAS},
	{"au-vic", "Australia: Victoria", au.HolidaysVIC},
	{"au-wa", "Australia: Western Australia", au.HolidaysWA},
	{"at", "Austria", at.Holidays},
	{"be", "Belgium", be.Holidays},
	{"bj", "Benin (without lunar holidays)", bj.Holidays},
	{"br", "Brazil", br.Holidays},
	{"bg", "Bulgaria", bg.Holidays},
	{"ca", "Canada", ca.Holidays},
	{"hr", "Croatia", hr.Holidays},
	{"cy", "Cyprus", cy.Holidays},
	{"cz", "Czechia", cz.Holidays},
	{"dk", "Denmark", dk.Holidays},
	{"ee", "Estonia", ee.Holidays},
	{"ecb", "Eurozone (TARGET)", ecb.Holidays},
	{"fi", "Finland", fi.Holidays},
	{"fr", "France", fr.Holidays},
	{"de", "Germany", de.Holidays},
	{"de-bw", "Germany: Baden-Württemberg", de.HolidaysBW},
	{"de-by", "Germany: Bavaria", de.HolidaysBY},
	{"de-be", "Germany: Berlin", de.HolidaysBE},
	{"de-bb", "Germany: Brandenburg", de.HolidaysBB},
	{"de-hb", "Germany: Bremen", de.HolidaysHB},
	{"de-hh", "Germany: Hamburg", de.HolidaysHH},
	{"de-he", "Germany: Hesse", de.HolidaysHE},
	{"de-ni", "Germany: Lower Saxony", de.HolidaysNI},
	{"de-mv", "Germany: Mecklenburg-Vorpommern", de.HolidaysMV},
	{"de-nw", "Germany: North Rhine-Westphalia", de.HolidaysNW},
	{"de-rp", "Germany: Rhineland-Palatinate", de.HolidaysRP},
	{"de-sl", "Germany: Saarland", de.HolidaysSL},
	{"de-sn", "Germany: Saxony", de.HolidaysSN},
	{"de-st", "Germany: Saxony-Anhalt", de.HolidaysST},
	{"de-sh", "Germany: Schleswig-Holstein", de.HolidaysSH},
	{"de-th", "Germany: Thuringia", de.HolidaysTH},
	{"gr", "Greece", gr.Holidays},
	{"hu", "Hungary", hu.Holidays},
	{"is", "Iceland", is.Holidays},
	{"id", "Indonesia (without lunar holidays)", id.Holidays},
	{"ie", "Ireland", ie.Holidays},
	{"it", "Italy", it.Holidays},
	{"jp", "Japan", jp.Holidays},
	{"ke", "Kenya (without lunar holidays)", ke.Holidays},
	{"lv", "Latvia", lv.Holidays},
	{"lt", "Lithuania", lt.Holidays},
	{"lu", "Luxembourg", lu.Holidays},
	{"mw", "Malawi (without lunar holidays)", mw.Holidays},
	{"mt", "Malta", mt.Holidays},
	{"mx", "Mexico", mx.Holidays},
	{"nl", "Netherlands", nl.Holidays},
	{"nc", "New Caledonia", nc.Holidays},
	{"nz", "New Zealand", nz.Holidays},
	{"no", "Norway", no.Holidays},
	{"pl", "Poland", pl.Holidays},
	{"pt", "Portugal", pt.Holidays},
	{"ro", "Romania", ro.Holidays},
	{"ru", "Russia", ru.Holidays},
	{"rs", "Serbia", rs.Holidays},
	{"sk", "Slovakia", sk.Holidays},
	{"si", "Slovenia", si.Holidays},
	{"za", "South Africa", za.Holidays},
	{"es", "Spain", es.Holidays},
	{"se", "Sweden", se.Holidays},
	{"ch", "Switzerland", ch.Holidays},
	{"ch-ag", "Switzerland: Aargau", ch.HolidaysAG},
	{"ch-ar", "Switzerland: Appenzell Ausserrhoden", ch.HolidaysAR},
	{"ch-ai", "Switzerland: Appenzell Innerrhoden", ch.HolidaysAI},
	{"ch-bl", "Switzerland: Basel-Landschaft", ch.HolidaysBL},
	{"ch-bs", "Switzerland: Basel-Stadt", ch.HolidaysBS},
	{"ch-be", "Switzerland: Bern", ch.HolidaysBE},
	{"ch-fr", "Switzerland: Fribourg", ch.HolidaysFR},
	{"ch-ge", "Switzerland: Geneva", ch.HolidaysGE},
	{"ch-gl", "Switzerland: Glarus", ch.HolidaysGL},
	{"ch-gr", "Switzerland: Grisons", ch.HolidaysGR},
	{"ch-ju", "Switzerland: Jura", ch.HolidaysJU},
	{"ch-lu", "Switzerland: Lucerne", ch.HolidaysLU},
	{"ch-ne", "Switzerland: Neuchâtel", ch.HolidaysNE},
	{"ch-nw", "Switzerland: Nidwalden", ch.HolidaysNW},
	{"ch-ow", "Switzerland: Obwalden", ch.HolidaysOW},
	{"ch-sh", "Switzerland: Schaffhausen", ch.HolidaysSH},
	{"ch-sz", "Switzerland: Schwyz", ch.HolidaysSZ},
	{"ch-so", "Switzerland: Solothurn", ch.HolidaysSO},
	{"ch-sg", "Switzerland: St. Gallen", ch.HolidaysSG},
	{"ch-tg", "Switzerland: Thurgau", ch.HolidaysTG},
	{"ch-ti", "Switzerland: Ticino", ch.HolidaysTI},
	{"ch-ur", "Switzerland: Uri", ch.HolidaysUR},
	{"ch-vs", "Switzerland: Valais", ch.HolidaysVS},
	{"ch-vd", "Switzerland: Vaud", ch.HolidaysVD},
	{"ch-zg", "Switzerland: Zug", ch.HolidaysZG},
	{"ch-zh", "Switzerland: Zürich", ch.HolidaysZH},
	{"th", "Thailand (without lunar holidays)", th.Holidays},
	{"ua", "Ukraine", ua.Holidays},
	{"gb", "United Kingdom (England and Wales)", gb.Holidays},
	{"us", "United States", us.Holidays},
}
