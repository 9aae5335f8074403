# Spanish. The sentences are model-written. en.yaml explains the keys.
name: Español
months: [enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre, octubre, noviembre, diciembre]
short_months: [ene, feb, mar, abr, may, jun, jul, ago, sept, oct, nov, dic]
weekdays: [domingo, lunes, martes, miércoles, jueves, viernes, sábado]
short_weekdays: [dom, lun, mar, mié, jue, vie, sáb]

patterns:
  full_date: Monday, 2 de January de 2006
  long_date: Monday, 2 de January
  short_date: Mon, 2 Jan
  short_date_year: Mon, 2 Jan 2006
  day_month: 2 de January
  day_short_month: 2 Jan
  day_short_month_year: 2 Jan 2006
  weekday_day: Mon 2
  day: "2"
  month_year: January de 2006
  month: January
  short_month: Jan
  clock: "15:04"

regions:
  - in: AR BO CL CO CR CU DO EC GT HN MX NI PA PE PH PR PY SV US UY VE 419
    patterns: {clock: "3:04 p.m."}
