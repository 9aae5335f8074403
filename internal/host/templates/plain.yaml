# Your business, as guests and their assistants will see it. This file works as
# it is. Change it, then run "pencil host apply" with it again, even while
# "pencil serve" is running. No booking is ever dropped or moved by that.

# This address works on this machine only. To take bookings from anywhere, use
# your own domain, like https://book.example.com.
url: http://127.0.0.1:8080
name: My Business

# A city's zone, like America/Toronto or Europe/Berlin. All hours are in it.
timezone: UTC

# Prices are only stated. Guests pay you directly.
currency: USD

# address: 1 Main Street, Springfield
# email: hello@example.com
# phone: "+1 555 0100"

# A day that is not listed is closed.
hours:
  mon-fri: ["09:00-12:00", "13:00-17:00"]
  sat: ["10:00-14:00"]

# Dates with other hours. [] is closed.
# overrides:
#   2030-12-24: ["09:00-12:00"]
#   2030-12-25..2031-01-01: []

policies:
  # How long you keep a guest's details after their booking. They see this
  # before they agree, and Pencil erases the details when it is over.
  retention: P365D
  # With host_approval, each booking waits for your yes.
  confirmation: instant

# The people, rooms and equipment whose time is booked. With none listed, you
# take one booking at a time.
# resources:
#   - id: alex
#     name: Alex
#     type: staff
#   - id: robin
#     name: Robin
#     type: staff
#     hours:
#       tue-fri: ["13:00-17:00"]

services:
  - id: consultation
    name: Consultation
    duration: 30m
    # A booking can start this often, counted from opening time.
    step: 30m
    # Remove the price to say nothing about money.
    price: "40.00"
    # notice: 2h          # no bookings sooner than this
    # horizon: 90d        # or further ahead than this
    # buffer_after: 10m   # time kept free after each booking
    # needs:              # let the guest choose who
    #   - any_of: [alex, robin]
    #     selectable: true
