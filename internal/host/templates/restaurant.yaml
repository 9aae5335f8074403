# A restaurant: longer sittings for larger parties, tables that join, and pacing.
# This file works as it is. Put your own names, hours and prices in it, then run
# "pencil host apply" with it again. No booking is ever dropped or moved by that.

# This address works on this machine only. To take bookings from anywhere, use
# your own domain, like https://book.example.com.
url: http://127.0.0.1:8080
name: My Restaurant

# A city's zone, like America/Toronto or Europe/Berlin. All hours are in it.
timezone: UTC

# Prices are only stated. Guests pay you directly.
currency: USD

# address: 1 Main Street, Springfield
# email: hello@example.com

# A sitting must end by closing time. A day that is not listed is closed.
hours:
  wed-sun: ["12:00-15:00", "17:30-23:00"]

policies:
  # How long you keep a guest's details after their booking.
  retention: P90D
  # Guests see these words before they book, and before they cancel.
  cancellation:
    notice: 4h
    terms: If your plans change, please let us know four hours ahead.

# A party gets the smallest free table that seats it.
resources:
  - {id: table-1, name: Table 1, capacity: 2}
  - {id: table-2, name: Table 2, capacity: 2}
  - {id: table-3, name: Table 3, capacity: 4}
  - {id: table-4, name: Table 4, capacity: 4}
  - {id: table-5, name: Table 5, capacity: 6}
  # Booking this takes both tables, and it is free only when both are.
  - {id: tables-4-5, name: Tables 4 and 5, capacity: 10, joins: [table-4, table-5]}

services:
  - id: lunch
    name: Lunch
    duration: 90m
    duration_by_party: {1-2: 1h}
    hours: {wed-sun: "12:00-15:00"}
    pacing: {people: 10, per: 15m}

  - id: dinner
    name: Dinner
    duration: 2h
    # Parties of any other size take the duration above.
    duration_by_party: {1-2: 90m, 7+: 2h30m}
    hours: {wed-sun: "17:30-23:00"}
    # At most this many people arrive in each quarter of an hour.
    pacing: {people: 10, per: 15m}
    questions:
      - {id: diet, label: "Any allergies, or anything that you do not eat?", type: text}
      - {id: occasion, label: "Is it an occasion?", type: choice, options: [Birthday, Anniversary, Business]}
