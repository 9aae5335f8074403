# A consultant: video calls, a daily cap, and a service for clients only.
# This file works as it is. Put your own names, hours and prices in it, then run
# "pencil host apply" with it again. No booking is ever dropped or moved by that.

# This address works on this machine only. To take bookings from anywhere, use
# your own domain, like https://book.example.com.
url: http://127.0.0.1:8080
name: My Practice

# A city's zone, like America/Toronto or Europe/Berlin. All hours are in it.
timezone: UTC

# Prices are only stated. Guests pay you directly.
currency: USD

# address: 1 Main Street, Springfield
# email: hello@example.com

# A day that is not listed is closed.
hours:
  mon-thu: "09:00-17:00"
  fri: "09:00-13:00"

policies:
  # How long you keep a guest's details after their booking.
  retention: P180D

resources:
  # After five bookings, the rest of that day is not offered.
  - {id: alex, name: Alex, type: staff, max_per_day: 5}

services:
  - id: first-call
    name: First call
    duration: 20m
    step: 30m
    buffer_after: 10m
    notice: 1d
    price: free
    needs: [{type: staff}]
    # Free calls are kept to two afternoons, and to two a day.
    hours: {"tue, thu": "13:00-17:00"}
    max_per_day: 2
    # Each waits for your yes.
    policies: {confirmation: host_approval}
    # Put your own room here. Only a guest whose booking is confirmed is given it.
    channel: {type: virtual, join_url: "https://meet.example.com/your-room"}
    questions:
      - {id: topic, label: "What would you like help with?", type: text, required: true}

  - id: working-session
    name: Working session
    duration: 1h
    step: 30m
    notice: 1d
    price: 150
    needs: [{type: staff}]
    channel: {type: virtual, join_url: "https://meet.example.com/your-room"}
    repeats: 4
    policies:
      cancellation: {notice: 48h, terms: Please give two days' notice if you must cancel.}

  - id: check-in
    name: Client check-in
    duration: 15m
    needs: [{type: staff}]
    channel: phone
    # In no list. Give clients its link, which ends in /book/check-in.
    unlisted: true
