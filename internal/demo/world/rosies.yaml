name: Rosie's Nails
description: A small nail salon whose front desk looks at every booking.
timezone: America/Toronto
currency: CAD
address: 48 Ossington Avenue, Toronto
coordinates: 43.6452, -79.4195
hours:
  mon-sun: ["10:00-18:00"]
policies:
  retention: P180D
  confirmation: host_approval
resources:
  - {id: rosie, name: Rosie, type: staff}
  - {id: spa-chair, name: Spa chair, type: equipment}
services:
  - id: pedicure
    name: Pedicure
    duration: 1h
    step: 30m
    price: "52.00"
    categories: [{id: nails, name: Nails}]
    # Rosie is free while the polish dries.
    needs: [{any_of: [rosie], during: [0m-45m]}, {any_of: [spa-chair]}]
  - id: manicure
    name: Manicure
    duration: 30m
    step: 30m
    price: "35.00"
    categories: [{id: nails, name: Nails}]
    needs: [{any_of: [rosie]}]
  - id: repair
    name: Nail repair
    duration: 15m
    price: free
    unlisted: true
    needs: [{any_of: [rosie]}]
