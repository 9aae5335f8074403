# A salon: prices by stylist, add-ons, and a gap while colour develops.
# This file works as it is. Put your own names, hours and prices in it, then run
# "pencil host apply" with it again. No booking is ever dropped or moved by that.

# This address works on this machine only. To take bookings from anywhere, use
# your own domain, like https://book.example.com.
url: http://127.0.0.1:8080
name: My Salon

# A city's zone, like America/Toronto or Europe/Berlin. All hours are in it.
timezone: UTC

# Prices are only stated. Guests pay you directly.
currency: USD

# address: 1 Main Street, Springfield
# email: hello@example.com

# A day that is not listed is closed.
hours:
  tue-fri: "09:00-19:00"
  sat: "09:00-16:00"

policies:
  # How long you keep a guest's details after their booking.
  retention: P365D
  # Guests see these words before they book, and before they cancel. Cancelling
  # always succeeds; the desk shows which cancellations were late.
  cancellation:
    notice: 24h
    terms: Please give us a day's notice if you cannot come.

resources:
  - {id: alex, name: Alex, type: staff}
  - {id: robin, name: Robin, type: staff}
  - id: sam
    name: Sam
    type: staff
    hours: {wed-sat: "10:00-16:00"}
  # Two of one thing: at most two colours are under way at a time.
  - {id: colour-chairs, name: Colour chairs, type: equipment, capacity: 2}

services:
  - id: cut
    name: Cut and finish
    duration: 45m
    price: 60
    # Any of the staff does it, and the guest may choose who.
    needs: [{type: staff, selectable: true}]
    # Those whose price or length is not the usual one.
    by:
      alex: {price: 80}
      sam: {price: 40, duration: 1h}
    # Extras that a guest may tick. Each adds its time and its price.
    addons:
      - {id: treatment, name: Conditioning treatment, duration: 15m, price: 20}

  - id: colour
    name: Root colour
    duration: 2h
    price: 110
    needs:
      # The stylist applies it, is free for another guest while it develops,
      # and then finishes. The chair is taken throughout.
      - {any_of: [alex, robin], selectable: true, during: [0m-30m, 75m-120m]}
      - {any_of: [colour-chairs]}
    by:
      alex: {price: 135}
    questions:
      - {id: allergy, label: "Have you ever reacted to hair colour?", type: yes_no, required: true}

  - id: blow-dry
    name: Blow-dry
    duration: 30m
    price: 35
    needs: [{type: staff, selectable: true}]
