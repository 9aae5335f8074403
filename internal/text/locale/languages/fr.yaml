# French. The sentences are model-written. en.yaml explains the keys.
name: Français
months: [janvier, février, mars, avril, mai, juin, juillet, août, septembre, octobre, novembre, décembre]
short_months: [janv., févr., mars, avr., mai, juin, juil., août, sept., oct., nov., déc.]
weekdays: [dimanche, lundi, mardi, mercredi, jeudi, vendredi, samedi]
short_weekdays: [dim., lun., mar., mer., jeu., ven., sam.]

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

regions:
  - in: CA
    patterns: {clock: "15 h 04"}
