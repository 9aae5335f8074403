# A studio: a weekly timetable of classes, and private lessons around it.
# This file works as it is. Put your own names, hours and prices in it, then run
# "pencil host apply" with it again. No booking is ever dropped or moved by that.

# This address works on this machine only. To take bookings from anywhere, use
# your own domain, like https://book.example.com.
url: http://127.0.0.1:8080
name: My Studio

# A city's zone, like America/Toronto or Europe/Berlin. All hours are in it.
timezone: UTC

# Prices are only stated. Guests pay you directly.
currency: USD

# address: 1 Main Street, Springfield
# email: hello@example.com

# Private lessons can be booked in these hours. Classes follow their timetables.
hours:
  mon-fri: "07:00-21:00"
  sat-sun: "09:00-14:00"

# A closed date has no classes.
# overrides:
#   2030-12-24..2030-12-26: []

policies:
  # How long you keep a guest's details after their booking.
  retention: P365D
  # Guests see these words before they book, and before they cancel.
  cancellation:
    notice: 12h
    terms: Please cancel twelve hours ahead, so that someone on the waitlist can come.

resources:
  - {id: alex, name: Alex, type: staff}
  - {id: robin, name: Robin, type: staff}
  - {id: main-room, name: Main room, type: room, capacity: 16}

services:
  - id: flow
    name: Flow
    duration: 1h
    # Seats make it a class. One guest may bring a friend.
    seats: 16
    party_size: 2
    price: {amount: 18, per_person: true}
    needs: [{type: staff}, {any_of: [main-room]}]
    # A class starts only at these times. Each takes its teacher and the room,
    # even while nobody has booked.
    timetable:
      - {days: "mon, wed", at: "18:30", with: alex}
      - {days: "tue, fri", at: "07:30", with: robin}
      # For a term, add its first and last dates:
      # - {days: sat, at: "10:00", with: robin, from: 2030-09-07, until: 2030-12-14}
    # A guest may book up to this many weeks at once.
    repeats: 10

  - id: stretch
    name: Slow stretch
    duration: 45m
    seats: 12
    party_size: 2
    price: {amount: 15, per_person: true}
    needs: [{type: staff}, {any_of: [main-room]}]
    timetable:
      - {days: thu, at: "19:00", with: robin}
      - {days: sun, at: "10:00", with: alex}

  - id: private
    name: Private lesson
    duration: 1h
    step: 30m
    party_size: 1
    price: 75
    needs: [{type: staff, selectable: true}, {any_of: [main-room]}]
