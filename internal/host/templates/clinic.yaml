# A clinic: questions before a first visit, and a course of follow-ups.
# This file works as it is. Put your own names, hours and prices in it, then run
# "pencil host apply" with it again. No booking is ever dropped or moved by that.

# This address works on this machine only. To take bookings from anywhere, use
# your own domain, like https://book.example.com.
url: http://127.0.0.1:8080
name: My Clinic

# A city's zone, like America/Toronto or Europe/Berlin. All hours are in it.
timezone: UTC

# Prices are only stated. Guests pay you directly.
currency: USD

# address: 1 Main Street, Springfield
# email: hello@example.com

# A day that is not listed is closed.
hours:
  mon-fri: ["08:30-12:30", "13:30-18:00"]

policies:
  # How long you keep a patient's details and replies after their booking. The
  # law where you are may set this.
  retention: P730D
  # Patients see these words before they book, and before they cancel.
  cancellation:
    notice: 24h
    terms: Please give us a day's notice, so that another patient can have the time.

resources:
  - {id: alex, name: Alex, type: staff}
  - id: robin
    name: Robin
    type: staff
    hours: {"tue, thu": ["08:30-12:30", "13:30-18:00"]}
  - {id: front-room, name: Front room, type: room}
  - {id: back-room, name: Back room, type: room}

services:
  - id: first-visit
    name: First visit
    duration: 50m
    buffer_after: 10m
    step: 30m
    price: 110
    # One of the staff, whom the patient may choose, and one room.
    needs: [{type: staff, selectable: true}, {type: room}]
    # New patients come in the morning, and at most three in a day.
    hours: {mon-fri: "08:30-12:30"}
    max_per_day: 3
    # Replies are shown at the desk, and stay out of mail and calendars.
    questions:
      - {id: reason, label: "What brings you in?", type: text, required: true}
      - {id: referred, label: "Did a doctor refer you?", type: yes_no}
      - {id: payer, label: "Who pays?", type: choice, options: [I do, My insurer, My employer]}

  - id: follow-up
    name: Follow-up
    duration: 30m
    step: 30m
    price: 70
    needs: [{type: staff, selectable: true}, {type: room}]
    # A patient may book up to this many at once, at one time of the week.
    repeats: 8
    # To keep this for those who have been here, remove the # from the next line.
    # policies: {eligibility: returning}
