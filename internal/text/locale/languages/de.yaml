# German. The sentences are model-written. en.yaml explains the keys.
name: Deutsch
months: [Januar, Februar, März, April, Mai, Juni, Juli, August, September, Oktober, November, Dezember]
short_months: [Jan., Feb., März, Apr., Mai, Juni, Juli, Aug., Sept., Okt., Nov., Dez.]
weekdays: [Sonntag, Montag, Dienstag, Mittwoch, Donnerstag, Freitag, Samstag]
short_weekdays: [So., Mo., Di., Mi., Do., Fr., Sa.]

patterns:
  full_date: Monday, 2. January 2006
  long_date: Monday, 2. January
  short_date: Mon, 2. Jan
  short_date_year: Mon, 2. Jan 2006
  day_month: 2. January
  day_short_month: 2. Jan
  day_short_month_year: 2. Jan 2006
  weekday_day: Mon, 2.
  day: "2"
  month_year: January 2006
  month: January
  short_month: Jan
  clock: "15:04"

