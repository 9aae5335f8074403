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
refusals:
  # What was typed
  "please give your name": "Please give your name."
  "please give an e-mail address or a phone number, so that %s can reach you": "Please give an e-mail address or a phone number, so that %s can reach you."
  "please give an e-mail address, to which an offer can be sent": "Please give an e-mail address, to which an offer can be sent."
  "please give your e-mail address": "Please give your e-mail address."
  "that is not an e-mail address, such as name@example.com": "That is not an e-mail address, such as name@example.com."
  "the e-mail address lacks its ending, such as .com": "The e-mail address lacks its ending, such as .com."
  "no e-mail address ends in .%s; please check its spelling": "No e-mail address ends in .%s; please check its spelling."
  "mail cannot be sent to that address": "Mail cannot be sent to that address."
  "this can be booked only under the e-mail address that you confirmed, %s": "This can be booked only under the e-mail address that you confirmed, %s."
  "that is not a phone number": "That is not a phone number."
  "a phone number may have %d characters": "A phone number may have %d characters."
  "the phone number has too few or too many digits; if it is from another country, start it with + and the country's code": "The phone number has too few or too many digits. If it is from another country, start it with + and the country's code."
  "%s must be one short line, without control characters": "That must be one short line."
  "%s is too long, or has control characters": "That text is too long."
  "%s looks like card or bank data, which is never kept here": "That looks like card or bank data, which is never kept here. Please take it out."
  "this needs a reply: %s": "This needs a reply: %s"
  "these need a reply:\n%s": "These need a reply:\n%s"
  "reply yes or no to this: %s": "Reply yes or no to this: %s"
  "%s Choose from: %.1000s": "Choose one of the replies that are offered for this: %s"
  "please say where": "Please say where."
  "%s happens at the guest's address, so it needs a place with a postal code and country": "%s takes place at your address. Please give it with its postal code and country."
  "%s is offered only in %.2000s": "%s is offered only in %s."
  "the last day is before the first": "The last day is before the first."
  # A link or a form
  "the form is not complete; open its page again": "The form is not complete. Open its page again."
  "this address or form cannot be read": "This address or form cannot be read."
  "%s must be a date, such as 2027-03-01": "In the link, %s must be a date, such as 2027-03-01."
  "%s must be a whole number": "The value of “%s” must be a whole number."
  "start must be a date and time, such as 2027-03-01T14:00:00Z": "In the link, start must be a date and time, such as 2027-03-01T14:00:00Z."
  # What was chosen
  "%s is for a party of %d": "%s is for a party of %d."
  "%s is for a party of %d to %d": "%s is for a party of %d to %d."
  "%s takes at most %d people": "%s takes at most %d people."
  "%s lasts from %s to %s, in steps of %s": "%s lasts from %s to %s, in steps of %s."
  "%s lasts %.200s": "That length is not offered."
  "%s is booked one time at once": "%s cannot be repeated here."
  "%s can be booked up to %d times at once": "%s can be booked up to %d times at once."
  "a booking repeats every 1 to %d weeks": "A booking repeats every 1 to %d weeks."
  "that time has passed": "That time has passed."
  "%s must be booked at least %s ahead": "%s must be booked at least %s ahead."
  "%s can be booked at most %s ahead": "%s can be booked at most %s ahead."
  "%s is not offered at that time": "%s is not offered at that time."
  "the timetable has no %s at that time": "The timetable has no %s at that time."
  "%s at that time has been cancelled": "%s at that time has been cancelled."
  "%s at that time has been moved": "%s at that time has been moved."
  "%s is not offered at those times, so none of them can come free": "That is not offered at those times, so none of them can come free."
  "%s lasts %s, which is longer than the window": "%s lasts %s, so choose more days."
  "the window has passed": "Those days have passed."
  # Who may book, and how much
  "%s is not taking bookings at present": "%s is not taking bookings at present."
  "%s is only for guests who have kept an appointment at %s": "%s is only for people who have been to %s before."
  "%s does not take this guest's bookings here; contact them directly": "%s does not take your bookings here. Please contact them directly."
  "%s takes no online bookings from this network address at present; contact them directly": "%s takes no online bookings from your network at present. Please contact them directly."
  "that name is booked for this service at that time already, so nothing more was booked": "That name is booked for this service at that time already, so nothing more was booked."
  "a guest may have %d upcoming bookings": "You have as many upcoming bookings as can be made online (%d)."
  "a guest may have %d holds at a time; release one, or confirm it": "You hold as many times as is allowed (%d). Book one of them, or wait a few minutes."
  "a guest may have %d places on the waitlist": "You have as many places on the waitlist as is allowed (%d)."
  "the waitlist is full": "The waitlist is full."
  "%s; try again later, or contact %s directly": "Too many recent bookings, from your network or in all, have not been approved yet. Try again later, or contact %[2]s directly."
  "a party of %d cannot be booked online now; ask for at most %d, or contact %s directly": "A party of %d cannot be booked online now. Ask for at most %d, or contact %s directly."
  "too many links have been asked for in the last hour": "Too many links have been asked for in the last hour. Try again later."
  # What has changed meanwhile
  "your hold ran out, and the terms have changed since. Please read them again": "Your hold ran out, and the terms have changed since. Please read them again."
  "the terms have changed since you opened this page, and nothing was booked. Please read them again": "The terms have changed since you opened this page, and nothing was booked. Please read them again."
  "the terms have changed since you opened this page, and nothing was moved. Please read them again": "The terms have changed since you opened this page, and nothing was moved. Please read them again."
  "something has changed since you opened this page, and nothing was booked. Please check the dates again": "Something has changed since you opened this page, and nothing was booked. Please check the dates again."
  "nothing more was booked, since you have a booking at this time": "Nothing more was booked, since you have a booking at this time."
  "the booking has changed since you opened that page, so it was not moved": "The booking has changed since you opened that page, so it was not moved."
  "that offer had already ended, so nothing was booked": "That offer had already ended, so nothing was booked."
  "the booking has been changed too often": "The booking has been changed too often. Cancel it, and book again."
  "the booking has begun, so its start cannot change": "The booking has begun, so it cannot be moved."
  "%s approves each booking, so none can be moved; book the new time, and then cancel this one": "%s approves each booking, so none can be moved. Book the new time, and then cancel this one."
