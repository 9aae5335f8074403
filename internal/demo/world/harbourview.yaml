name: Harbourview Dental
description: A dental clinic that wants each patient's own signature on each appointment.
timezone: America/Toronto
currency: CAD
address: 20 Bay Street, Toronto
coordinates: 43.6420, -79.3775
hours:
  mon-fri: ["08:00-12:00", "13:00-17:00"]
policies:
  retention: P3650D
  closed_mandate: always
  reconfirm: {opens: 72h, deadline: 24h}
resources:
  - {id: dr-okafor, name: Dr. Okafor, type: staff}
  - {id: dr-lindqvist, name: Dr. Lindqvist, type: staff}
  - {id: surgery, name: Surgery, type: room}
services:
  - id: checkup
    name: Check-up
    duration: 45m
    buffer_after: 15m
    notice: 2h
    needs: [{any_of: [dr-okafor, dr-lindqvist], selectable: true}, {any_of: [surgery]}]
    questions:
      - {id: pain, label: "Does anything hurt?", type: text}
  - id: whitening
    name: Whitening
    duration: 1h
    buffer_after: 15m
    price: "240.00"
    policies: {eligibility: returning}
    needs: [{any_of: [dr-okafor]}, {any_of: [surgery]}]
  - id: advice
    name: Advice by video
    duration: 15m
    max_per_day: 4
    channel: {type: virtual, join_url: "https://video.harbourview.example/waiting-room"}
    needs: [{any_of: [dr-lindqvist]}]
