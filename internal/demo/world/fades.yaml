name: Fades on Queen
description: A three-chair barber shop. Choose your barber, or take the first who is free.
timezone: America/Toronto
currency: CAD
address: 612 Queen Street West, Toronto
coordinates: 43.6473, -79.4046
hours:
  mon-sat: ["09:00-19:00"]
  sun: ["11:00-16:00"]
policies:
  retention: P90D
resources:
  - {id: marcus, name: Marcus, type: staff}
  - {id: dani, name: Dani, type: staff}
  - {id: theo, name: Theo, type: staff, hours: {thu-sun: ["11:00-19:00"]}}
services:
  - id: haircut
    name: Haircut
    description: A cut with scissors or clippers, finished with a hot towel.
    duration: 30m
    price: {amount: "38.00", surcharges: [{name: HST, percent: 13}]}
    categories: [{id: hair, name: Hair}]
    needs: [{any_of: [marcus, dani, theo], selectable: true}]
    by:
      theo: {price: "28.00", duration: 45m}
    addons:
      - {id: wash, name: Wash, duration: 15m, price: "8.00"}
  - id: beard
    name: Beard trim
    duration: 15m
    price: {amount: "20.00", surcharges: [{name: HST, percent: 13}]}
    categories: [{id: hair, name: Hair}]
    needs: [{any_of: [marcus, dani], selectable: true}]
