name: Maple Street Auto
description: A garage with one bay, and a van that comes to you.
timezone: America/Toronto
currency: CAD
address: 9 Maple Street, Toronto
coordinates: 43.6614, -79.3410
hours:
  mon-sat: ["08:00-17:00"]
policies:
  retention: P365D
resources:
  - {id: bay, name: Service bay, type: room}
  - {id: van, name: Van, type: equipment}
services:
  - id: diagnosis
    name: Diagnosis
    description: Leave the car with us until we know what is wrong.
    duration: open
    step: 1h
    categories: [{id: car-repair, name: Car repair}]
    needs: [{any_of: [bay]}]
  - id: tyre-change
    name: Tyre change at home
    duration: 1h
    step: 30m
    buffer_before: 30m
    buffer_after: 30m
    place: guest
    service_area: {country: CA, postal_codes: [M4, M5, M6]}
    price: {amount: "80.00", fees: [{name: Call-out, amount: "25.00"}]}
    categories: [{id: car-repair, name: Car repair}]
    needs: [{any_of: [van]}]
    policies:
      cancellation: {notice: 12h, terms: "Once the van is on its way, the call-out is charged."}
