# English. Its sentences are in the source, so this file has none; see fr.yaml for those.
# docs/languages.md says how to add a language.
name: English
months: [January, February, March, April, May, June, July, August, September, October, November, December]
short_months: [Jan, Feb, Mar, Apr, May, Jun, Jul, Aug, Sep, Oct, Nov, Dec]
weekdays: [Sunday, Monday, Tuesday, Wednesday, Thursday, Friday, Saturday]
short_weekdays: [Sun, Mon, Tue, Wed, Thu, Fri, Sat]

# Each pattern writes Monday 2 January 2006 at 15:04, as Go's layouts do. The names are replaced by those above.
patterns:
  full_date: Monday 2 January 2006
  long_date: Monday 2 January
  short_date: Mon 2 Jan
  short_date_year: Mon 2 Jan 2006
  day_month: 2 January
  day_short_month: 2 Jan
  day_short_month_year: 2 Jan 2006
  weekday_day: Mon 2
  day: "2"
  month_year: January 2006
  month: January
  short_month: Jan
  clock: "15:04"

# The first entry that has a reader's region and a pattern replaces that pattern. The regions are from CLDR 48.
regions:
  - in: AS CA GU MH MP PH PR UM US VI
    patterns:
      full_date: Monday, January 2, 2006
      long_date: Monday, January 2
      short_date: Mon, Jan 2
      short_date_year: Mon, Jan 2, 2006
      day_month: January 2
      day_short_month: Jan 2
      day_short_month_year: Jan 2, 2006
  - in: CA
    patterns: {clock: "3:04 p.m."}
  - in: AU IN NZ SG
    patterns: {clock: "3:04 pm"}
  - in: >-
      AE AG AL AR AS BB BD BH BM BN BO BS BT CL CO CR CU CY DJ DM DO DZ EC EG EH ER ET FJ FM GD GH GM GR GT GU GY HK HN
      IQ JM JO KH KI KN KP KR KW KY LB LC LR LS LY MH MO MP MR MW MX MY NA NI OM PA PE PG PH PK PR PS PW PY QA SA SB SD
      SL SO SS SV SY SZ TC TD TN TO TT TW UM US UY VC VE VG VI VU WS YE ZM 419
    patterns: {clock: "3:04 PM"}

# The refusals that a guest may meet, by their format in the engine. Any other gets a general sentence.
refusals: {}
